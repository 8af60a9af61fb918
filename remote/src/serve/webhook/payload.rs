//! The body of a request, as plain JSON or as Discord takes it.

use reqwest::Url;
use serde_json::{Value, json};

use super::{
    address::WebhookFormat,
    inert::code_span,
    message::{Event, Message},
};

/// Discord allows 1,024 characters in a field's value, and 6,000 in an embed. A message has one long field, and at most
/// seven short ones.
const LONG_UNITS_MAX: usize = 1024;
const SHORT_UNITS_MAX: usize = 256;

/// How much of a message is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    Full,
    /// Without any text from a game or a player, for a receiver whose filter has refused the full message.
    Bare,
}

/// One fact about an event, for a person.
struct Field {
    name: &'static str,
    /// Inert already.
    value: String,
    is_long: bool,
}

/// `staff_url` is the address of the staff's first page, with its slash.
pub fn body(message: &Message, format: WebhookFormat, detail: Detail, staff_url: &str) -> Value {
    let (page, fields) = match detail {
        Detail::Full => (&*message.page, fields(&message.event)),
        // The query has the case's name. Without it, what is left of a case's address must be the list of cases.
        Detail::Bare if matches!(message.event, Event::CaseOpened { .. }) => ("cases", Vec::new()),
        Detail::Bare => (&*message.page, Vec::new()),
    };
    let link = format!("{staff_url}{page}");
    match format {
        WebhookFormat::Json => plain(message, detail, &fields, &link),
        WebhookFormat::Discord => discord(message, &fields, &link),
    }
}

fn fields(event: &Event) -> Vec<Field> {
    let (short, long) = match event {
        Event::CaseOpened { case } => (
            vec![
                ("Case", &case.name),
                ("Kind", &case.kind),
                ("By", &case.by),
                ("Player", &case.player),
                ("Player's id", &case.subject),
                ("Map", &case.map),
                ("Folder", &case.folder),
            ],
            ("Reason", &case.reason),
        ),
        Event::TroubleBegan { trouble } | Event::TroubleEnded { trouble } => (
            vec![("Server", &trouble.server), ("Kind", &trouble.kind)],
            (if matches!(event, Event::TroubleBegan { .. }) { "Problem" } else { "The problem was" }, &trouble.message),
        ),
        Event::Test => return Vec::new(),
    };
    let all = short.into_iter().map(|field| (field, false)).chain([(long, true)]);
    all.filter(|((_, text), _)| !text.trim().is_empty())
        .map(|((name, text), is_long)| {
            let value = code_span(text, if is_long { LONG_UNITS_MAX } else { SHORT_UNITS_MAX });
            Field { name, value, is_long }
        })
        .collect()
}

fn plain(message: &Message, detail: Detail, fields: &[Field], link: &str) -> Value {
    let lines: String = fields.iter().map(|field| format!("{}: {}\n", field.name, field.value)).collect();
    let mut body = json!({
        "id": message.id,
        "event": message.event.name(),
        "time": message.time,
        "link": link,
        "text": format!("{}\n{lines}{link}", message.event.title()),
    });
    match &message.event {
        _ if detail == Detail::Bare => {}
        Event::CaseOpened { case } => body["case"] = json!(case),
        Event::TroubleBegan { trouble } | Event::TroubleEnded { trouble } => body["trouble"] = json!(trouble),
        Event::Test => {}
    }
    body
}

fn discord(message: &Message, fields: &[Field], link: &str) -> Value {
    let colour = match message.event {
        Event::CaseOpened { .. } => 0xe0_a0_20,
        Event::TroubleBegan { .. } => 0xd0_30_30,
        Event::TroubleEnded { .. } | Event::Test => 0x30_a0_50,
    };
    let field = |field: &Field| json!({ "name": field.name, "value": field.value, "inline": !field.is_long });
    let mut embed = json!({
        "title": message.event.title(),
        "color": colour,
        "fields": Vec::from_iter(fields.iter().map(field)),
        "footer": { "text": message.id },
        "timestamp": message.time,
    });
    // Discord refuses the whole message if its title links to a host without a dot, such as `localhost`.
    let has_dot = Url::parse(link).is_ok_and(|link| link.host_str().is_some_and(|host| host.contains('.')));
    embed[if has_dot { "url" } else { "description" }] = link.into();
    json!({ "allowed_mentions": { "parse": [] }, "embeds": [embed] })
}
