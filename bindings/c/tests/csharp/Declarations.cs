using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using Tickreel;

/// <summary>
/// Prints C++ that compiles only if the binding's constants, structs and functions agree with tickreel.h.
/// </summary>
internal static class Declarations
{
    // C# tells no pointer from another, so Plain makes each a void *.
    private const string Prelude = @"#include <tickreel.h>
#include <type_traits>
using std::is_same_v;
template <class T> using Plain = std::conditional_t<std::is_pointer_v<T>, void *, T>;
template <class R, class... A> auto plain(R (*)(A...)) -> Plain<R> (*)(Plain<A>...);";

    private static readonly Dictionary<Type, string> ConstantPrefixes = new()
    {
        [typeof(Status)] = "",
        [typeof(PayloadEncoding)] = "ENCODING_",
        [typeof(KeyframeOptions)] = "KEYFRAME_",
        [typeof(PositionFields)] = "HAS_",
        [typeof(LogLevel)] = "LOG_",
        [typeof(PlaybackEventType)] = "EVENT_",
        [typeof(EventTraits)] = "IS_",
        [typeof(Verdict)] = "VERDICT_",
        [typeof(Tone)] = "TONE_",
    };

    private static readonly Dictionary<Type, string> Structs = new()
    {
        [typeof(Position)] = "TickreelPosition",
        [typeof(EventData)] = "TickreelEvent",
        [typeof(Playback)] = "TickreelPlayback",
        [typeof(ReportData)] = "TickreelReport",
    };

    private static readonly Dictionary<Type, string> Scalars = new()
    {
        [typeof(void)] = "void",
        [typeof(int)] = "int32_t",
        [typeof(uint)] = "uint32_t",
        [typeof(ulong)] = "uint64_t",
        [typeof(nuint)] = "size_t",
        [typeof(double)] = "double",
        [typeof(IntPtr)] = "void *",
    };

    public static void Print()
    {
        Console.WriteLine(Prelude);
        foreach ((Type type, string prefix) in ConstantPrefixes)
        {
            foreach (Enum value in Enum.GetValues(type))
            {
                Assert($"TICKREEL_{prefix}{SnakeCase(value.ToString()).ToUpperInvariant()} == {value:D}");
            }
        }
        foreach ((Type type, string name) in Structs)
        {
            FieldInfo[] fields = type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic);
            string[] members = Array.ConvertAll(fields, field => SnakeCase(field.Name));
            // This needs the exact number of members, so it also finds one that C# lacks.
            Console.WriteLine($"void unpack({name} all) {{ auto [{string.Join(", ", members)}] = all; }}");
            Assert($"sizeof({name}) == {Marshal.SizeOf(type)}");
            foreach (FieldInfo field in fields)
            {
                Assert($"offsetof({name}, {SnakeCase(field.Name)}) == {Marshal.OffsetOf(type, field.Name)}");
                Assert($"is_same_v<Plain<decltype({name}::{SnakeCase(field.Name)})>, {CType(field.FieldType)}>");
            }
        }
        foreach (MethodInfo function in typeof(Native).GetMethods(BindingFlags.Static | BindingFlags.Public))
        {
            AssertSignature(function.Name, function);
        }
        AssertSignature("TickreelLogCallback()", typeof(Native.LogCallback).GetMethod("Invoke")!);
    }

    private static void AssertSignature(string pointer, MethodInfo method)
    {
        string parameters =
            string.Join(", ", Array.ConvertAll(method.GetParameters(), each => CType(each.ParameterType)));
        Assert($"is_same_v<decltype(plain({pointer})), {CType(method.ReturnType)} (*)({parameters})>");
    }

    private static void Assert(string condition) => Console.WriteLine($"static_assert({condition});");

    private static string CType(Type type) =>
        type.IsValueType ? Scalars[type.IsEnum ? Enum.GetUnderlyingType(type) : type] : "void *";

    private static string SnakeCase(string name) => Regex.Replace(name, "(?<=.)[A-Z]", "_$0").ToLowerInvariant();
}
