//! Shapes: how each type inside a reflected value is stored, worked out once so that a tick looks nothing up.

use std::any::TypeId;

use bevy::{
    asset::{ReflectHandle, UntypedAssetId, UntypedHandle},
    platform::collections::HashMap,
    prelude::*,
    reflect::{
        GetTypeRegistration, NamedField, ReflectFromReflect, TypeData, TypeInfo, TypeRegistry, Typed, UnnamedField,
        enums::{EnumInfo, VariantInfo},
        serde::SerializationData,
    },
};

/// A struct with at least this many fields can be stored without those that have their default value. Smaller ones,
/// such as colours, are easier to read whole.
const SPARSE_FIELDS_MIN: usize = 5;

/// The shapes of a type and of all types inside it. They refer to each other by index, and the type's own is first.
pub struct Shapes(Vec<Shape>);

pub struct Shape {
    pub type_path: &'static str,
    pub kind: Kind,
    pub from_reflect: Option<ReflectFromReflect>,
}

pub enum Kind {
    Entity,
    Handle(ReflectHandle),
    Serde(ReflectSerialize, ReflectDeserialize),
    /// With a `default`, the fields that are equal to its fields are not stored.
    Struct {
        fields: Vec<Field>,
        default: Option<Box<dyn Reflect>>,
    },
    TupleStruct(Vec<Field>),
    Tuple(Vec<Field>),
    List(usize),
    Array(usize, usize),
    Set(usize),
    Map(usize, usize),
    Option(usize),
    Enum(Vec<Variant>),
    /// Reflection cannot see inside the type, and the type has not registered serde's traits.
    Opaque,
}

pub struct Field {
    /// Empty in a tuple.
    pub name: &'static str,
    pub shape: usize,
    /// For a `#[reflect(skip_serializing)]` field, what makes its value in playback.
    pub skipped: Option<SerializationData>,
}

pub struct Variant {
    pub name: &'static str,
    pub style: Style,
    pub fields: Vec<Field>,
}

pub enum Style {
    Unit,
    Tuple,
    Struct,
}

impl Shapes {
    /// The shapes of `T`. `known` is the app's registry, in which a game may have given serde to another crate's type.
    pub fn of<T: Typed + GetTypeRegistration>(known: Option<&TypeRegistry>, is_sparse: bool) -> Self {
        let mut own = TypeRegistry::new();
        // `SmallVec` does not register the type of its items.
        own.register::<(T, Entity, Vec2, Vec3, Vec4, Quat, IVec2, IVec3, UVec2, UVec3)>();
        register_serde::<std::ops::Range<f32>>(&mut own);
        register_serde::<std::ops::RangeInclusive<f32>>(&mut own);
        let mut builder = Builder { own, known, is_sparse, indexes: HashMap::new(), shapes: Vec::new() };
        builder.add(Some(T::type_info()));
        Self(builder.shapes)
    }

    pub fn get(&self, index: usize) -> &Shape {
        &self.0[index]
    }

    pub fn has(&self, is_it: fn(&Kind) -> bool) -> bool {
        holds(&self.0, &self.0[0].kind, is_it)
    }

    /// Whether a value of this shape can be stored as nil, so that an `Option` around it must be stored differently.
    pub fn can_be_nil(&self, index: usize) -> bool {
        match &self.0[index].kind {
            Kind::Option(_) => true,
            Kind::TupleStruct(fields) => matches!(&fields[..], [only] if self.can_be_nil(only.shape)),
            _ => false,
        }
    }
}

fn register_serde<T>(registry: &mut TypeRegistry)
where
    T: FromReflect + GetTypeRegistration + TypePath + serde::Serialize + serde::de::DeserializeOwned,
{
    registry.register::<T>();
    registry.register_type_data::<T, ReflectSerialize>();
    registry.register_type_data::<T, ReflectDeserialize>();
}

struct Builder<'a> {
    own: TypeRegistry,
    known: Option<&'a TypeRegistry>,
    is_sparse: bool,
    indexes: HashMap<Option<TypeId>, usize>,
    shapes: Vec<Shape>,
}

impl Builder<'_> {
    fn data<D: TypeData + Clone>(&self, id: TypeId) -> Option<D> {
        self.own.get_type_data(id).or_else(|| self.known?.get_type_data(id)).cloned()
    }

    /// Adds a type's shape unless it is there, and returns its index. A dynamic type has no `info`.
    fn add(&mut self, info: Option<&'static TypeInfo>) -> usize {
        let index = *self.indexes.entry(info.map(TypeInfo::type_id)).or_insert(self.shapes.len());
        if index < self.shapes.len() {
            return index;
        }
        let from_reflect = info.and_then(|info| self.data(info.type_id()));
        // Stands in for the shape while its fields are added, since a type may contain itself.
        let type_path = info.map_or("a dynamic type", TypeInfo::type_path);
        self.shapes.push(Shape { type_path, kind: Kind::List(index), from_reflect });
        self.shapes[index].kind = info.map_or(Kind::Opaque, |info| self.kind(info));
        index
    }

    fn kind(&mut self, info: &'static TypeInfo) -> Kind {
        let (id, path) = (info.type_id(), info.type_path_table());
        if info.is::<Entity>() {
            return Kind::Entity;
        }
        if let Some(handle) = self.data(id) {
            return Kind::Handle(handle);
        }
        // These mean nothing in another process.
        let is_asset_id = path.crate_name() == Some("bevy_asset") && path.ident() == Some("AssetId");
        if is_asset_id || info.is::<UntypedAssetId>() || info.is::<UntypedHandle>() {
            return Kind::Opaque;
        }
        // Serde would hide the entities and handles in a type. So it is used only for vectors and matrices, which it
        // stores as short arrays, and for types that reflection cannot take apart.
        let serde = self.data(id).zip(self.data(id)).map(|(write, read)| Kind::Serde(write, read));
        let kind = self.structure(info);
        let needs_serde = || {
            holds(&self.shapes, &kind, |kind| matches!(kind, Kind::Opaque))
                && !holds(&self.shapes, &kind, |kind| matches!(kind, Kind::Entity | Kind::Handle(_)))
        };
        serde.filter(|_| path.crate_name() == Some("glam") || needs_serde()).unwrap_or(kind)
    }

    fn structure(&mut self, info: &'static TypeInfo) -> Kind {
        let id = info.type_id();
        let skipped = self.data::<SerializationData>(id);
        match info {
            TypeInfo::Struct(info) => {
                let is_sparse = self.is_sparse && info.field_len() >= SPARSE_FIELDS_MIN;
                let default = self.data::<ReflectDefault>(id).filter(|_| is_sparse).map(|default| default.default());
                Kind::Struct { fields: self.fields(info.iter().map(named), skipped), default }
            }
            TypeInfo::TupleStruct(info) => Kind::TupleStruct(self.fields(info.iter().map(unnamed), skipped)),
            TypeInfo::Tuple(info) => Kind::Tuple(self.fields(info.iter().map(unnamed), None)),
            TypeInfo::List(info) => Kind::List(self.add(info.item_info())),
            TypeInfo::Array(info) => Kind::Array(self.add(info.item_info()), info.capacity()),
            TypeInfo::Set(info) => {
                let item = info.value_ty().id();
                Kind::Set(self.add(self.own.get_type_info(item).or_else(|| self.known?.get_type_info(item))))
            }
            TypeInfo::Map(info) => Kind::Map(self.add(info.key_info()), self.add(info.value_info())),
            TypeInfo::Enum(info) => self.variants(info),
            TypeInfo::Opaque(_) => Kind::Opaque,
        }
    }

    fn variants(&mut self, info: &'static EnumInfo) -> Kind {
        let variant = |variant: &VariantInfo| {
            let (style, fields) = match variant {
                VariantInfo::Unit(_) => (Style::Unit, Vec::new()),
                VariantInfo::Tuple(info) => (Style::Tuple, self.fields(info.iter().map(unnamed), None)),
                VariantInfo::Struct(info) => (Style::Struct, self.fields(info.iter().map(named), None)),
            };
            Variant { name: variant.name(), style, fields }
        };
        let variants: Vec<_> = info.iter().map(variant).collect();
        let is_option = info.type_path().starts_with("core::option::Option<");
        match variants.iter().find_map(|variant| variant.fields.first()) {
            Some(some) if is_option => Kind::Option(some.shape),
            _ => Kind::Enum(variants),
        }
    }

    fn fields(
        &mut self,
        fields: impl Iterator<Item = (&'static str, Option<&'static TypeInfo>)>,
        skipped: Option<SerializationData>,
    ) -> Vec<Field> {
        let field = |(index, (name, info))| Field {
            name,
            shape: self.add(info),
            skipped: skipped.as_ref().filter(|skipped| skipped.is_field_skipped(index)).cloned(),
        };
        fields.enumerate().map(field).collect()
    }
}

/// Whether `is_it` is true of `kind` or of any kind that is stored inside it.
fn holds(shapes: &[Shape], kind: &Kind, is_it: fn(&Kind) -> bool) -> bool {
    let (mut rest, mut seen) = (vec![kind], vec![false; shapes.len()]);
    while let Some(kind) = rest.pop() {
        if is_it(kind) {
            return true;
        }
        for index in kind.parts() {
            if !std::mem::replace(&mut seen[index], true) {
                rest.push(&shapes[index].kind);
            }
        }
    }
    false
}

impl Kind {
    /// The shapes that are stored directly inside this one.
    fn parts(&self) -> Vec<usize> {
        let stored = |field: &Field| field.skipped.is_none().then_some(field.shape);
        match self {
            Self::Entity | Self::Handle(_) | Self::Serde(..) | Self::Opaque => Vec::new(),
            Self::Struct { fields, .. } | Self::TupleStruct(fields) | Self::Tuple(fields) => {
                fields.iter().filter_map(stored).collect()
            }
            Self::List(item) | Self::Array(item, _) | Self::Set(item) | Self::Option(item) => vec![*item],
            Self::Map(key, value) => vec![*key, *value],
            Self::Enum(variants) => variants.iter().flat_map(|variant| &variant.fields).filter_map(stored).collect(),
        }
    }
}

fn named(field: &NamedField) -> (&'static str, Option<&'static TypeInfo>) {
    (field.name(), field.type_info())
}

fn unnamed(field: &UnnamedField) -> (&'static str, Option<&'static TypeInfo>) {
    ("", field.type_info())
}
