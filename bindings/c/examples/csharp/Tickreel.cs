// tickreel for C#. Copy this file into a Unity or Godot project, allow unsafe code there, and put libtickreel_c.so or
// tickreel_c.dll where the engine looks for native plugins. tickreel.h says in full what each call does.
//
// It keeps to C# 9 and .NET Standard 2.1, which Unity has. It is tested on .NET and on Mono, on Linux. It has not been
// run in Unity or in Godot, nor compiled by IL2CPP.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#nullable enable

using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.InteropServices;
using System.Text;

namespace Tickreel
{
    /// <summary>
    /// The result of a call. Errors are negative, and <see cref="Library.LastError"/> has their message.
    /// </summary>
    public enum Status
    {
        Ok = 0, None = 1, KeyframeDue = 2,
        ErrorArgument = -1, ErrorOrder = -2, ErrorConfig = -3, ErrorIo = -4, ErrorDemo = -5, ErrorPanic = -6,
    }

    /// <summary>How tools should show a channel's payloads.</summary>
    public enum PayloadEncoding : uint { Bytes = 0, Text = 1, Json = 2, Msgpack = 3, Positions = 4 }

    /// <summary>A reset keyframe holds a state that the records before it do not lead to.</summary>
    [Flags] public enum KeyframeOptions : uint { Reset = 1 }

    /// <summary>Which of a position's optional numbers are given.</summary>
    [Flags] public enum PositionFields : uint { Z = 1, Yaw = 2, Pitch = 4, Health = 8 }

    /// <summary>An operator should read a warning.</summary>
    public enum LogLevel { Info = 1, Warning = 2 }

    /// <summary>What an event is. Ignore a value that is not listed, since a later library may add some.</summary>
    public enum PlaybackEventType : uint
    {
        Reset = 1, Record = 2, Mark = 3, TickEnd = 4, Skipped = 5, Gap = 6, Seeked = 7, Finished = 8,
    }

    [Flags] internal enum EventTraits : uint { Keyframe = 1, CatchingUp = 2 }

    /// <summary>A verdict. The values are the exit codes of <c>tickreel verify</c>.</summary>
    public enum Verdict { Whole = 0, Rejected = 1, Incomplete = 3 }

    /// <summary>The colour in which to show a verdict: grey, green, amber or red.</summary>
    public enum Tone { Neutral = 0, Good = 1, Caution = 2, Bad = 3 }

    /// <summary>What belongs to no host or player.</summary>
    public static class Library
    {
        // IL2CPP can only call back into a static method. The field keeps the garbage collector off its delegate.
        private static readonly Native.LogCallback OnLogLineDelegate = OnLogLine;
        [ThreadStatic] private static Queue<(LogLevel, string)>? logLines;

        /// <summary>The native library's version.</summary>
        public static string Version => Utf8.Read(Native.tickreel_version());

        /// <summary>The message of the last error on this thread.</summary>
        public static string LastError => Utf8.Read(Native.tickreel_last_error());

        /// <summary>Passes on what has been logged since the last call. It makes garbage only for a line.</summary>
        public static void PollLog(Action<LogLevel, string> log)
        {
            logLines ??= new Queue<(LogLevel, string)>();
            Check(Native.tickreel_poll_log(OnLogLineDelegate, IntPtr.Zero));
            // The game's own code runs only now, because an exception must not pass through native code.
            while (logLines.TryDequeue(out (LogLevel Level, string Text) line))
            {
                log(line.Level, line.Text);
            }
        }

#if UNITY_5_3_OR_NEWER
        [AOT.MonoPInvokeCallback(typeof(Native.LogCallback))]
#endif
        private static void OnLogLine(IntPtr user, LogLevel level, IntPtr line) =>
            logLines?.Enqueue((level, Utf8.Read(line)));

        internal static Status Check(Status status) =>
            status < 0 ? throw new TickreelException(status, LastError) : status;
    }

    /// <summary>An error of a <see cref="Player"/> or a <see cref="Report"/>.</summary>
    public sealed class TickreelException : Exception
    {
        internal TickreelException(Status status, string message) : base(message) => Status = status;

        /// <summary>The kind of error.</summary>
        public Status Status { get; }
    }

    /// <summary>
    /// Records one server, from one thread at a time. Errors are returned and not thrown, so that they cannot stop the
    /// game. Dispose of it before Unity reloads scripts: that seals the files, and ends the host's threads.
    /// </summary>
    public sealed unsafe class Host : IDisposable
    {
        private readonly HostHandle handle;

        /// <summary>Starts a host. <paramref name="defaults"/> are the game's settings, each as "name=value".</summary>
        public Host(string? configFile, params string[] defaults)
        {
            using var texts = new Utf8Array(defaults);
            Status status = Native.tickreel_host_open(Utf8.Bytes(configFile), texts.Pointers, texts.Count, out handle);
            OpenError = status < 0 ? Library.LastError : null;
        }

        /// <summary>
        /// Why the host could not start, or null if it did. A host that could not start refuses each call.
        /// </summary>
        public string? OpenError { get; }

        /// <summary>
        /// Acts on a line of JSON. Each ? in it stands for the next text, which is quoted. It makes garbage.
        /// </summary>
        public Status Send(string json, params string?[] texts)
        {
            using var array = new Utf8Array(texts);
            return Native.tickreel_host_send(handle, Utf8.Bytes(json), array.Pointers, array.Count);
        }

        /// <summary>Declares a channel, after the "header" line.</summary>
        public Status DeclareChannel(
            string name, PayloadEncoding encoding, out uint channel, string? audience = null, string? schema = null) =>
            Native.tickreel_host_channel(
                handle, Utf8.Bytes(name), encoding, Utf8.Bytes(audience), Utf8.Bytes(schema), out channel);

        /// <summary>Begins a tick. After <see cref="Status.KeyframeDue"/>, give the keyframe's parts first.</summary>
        public Status Tick(ulong tick) => Native.tickreel_host_tick(handle, tick);

        /// <summary>Adds a part to this tick's keyframe, which is the state before the tick.</summary>
        public Status KeyframePart(uint channel, ReadOnlySpan<byte> data, KeyframeOptions options = 0)
        {
            fixed (byte* bytes = &MemoryMarshal.GetReference(data))
            {
                return Native.tickreel_host_keyframe_part(handle, channel, bytes, (nuint)data.Length, options);
            }
        }

        /// <summary>Records a payload on this tick.</summary>
        public Status Record(uint channel, ReadOnlySpan<byte> data)
        {
            fixed (byte* bytes = &MemoryMarshal.GetReference(data))
            {
                return Native.tickreel_host_record(handle, channel, bytes, (nuint)data.Length);
            }
        }

        /// <summary>Records where everyone is on this tick.</summary>
        public Status Positions(uint channel, ReadOnlySpan<Position> positions)
        {
            fixed (Position* first = &MemoryMarshal.GetReference(positions))
            {
                return Native.tickreel_host_positions(handle, channel, first, (nuint)positions.Length);
            }
        }

        /// <summary>
        /// Gives the next answer, as JSON. Call it each frame until it is false. Only an answer makes garbage.
        /// </summary>
        public bool TryPoll([NotNullWhen(true)] out string? answer)
        {
            answer = Native.tickreel_host_poll(handle, out IntPtr text) == Status.Ok ? Utf8.Read(text) : null;
            return answer != null;
        }

        /// <summary>
        /// Seals every file, waiting up to 10 seconds for the disk. Poll afterwards for the last evidence.
        /// </summary>
        public Status Close() => Native.tickreel_host_close(handle);

        /// <summary>Frees the host, and closes it first if it is open.</summary>
        public void Dispose() => handle.Dispose();
    }

    /// <summary>
    /// A text for a <see cref="Position"/>, converted once so that the tick makes no garbage. Make it when a player
    /// joins, and dispose of it when no position uses it any more.
    /// </summary>
    public sealed class NativeText : IDisposable
    {
        /// <summary>Copies the text into native memory.</summary>
        public NativeText(string text) => Pointer = Utf8.Allocate(text);

        internal IntPtr Pointer { get; private set; }

        /// <summary>
        /// Frees the copy. No finalizer does, since the collector cannot see that a position points to it.
        /// </summary>
        public void Dispose()
        {
            Marshal.FreeHGlobal(Pointer);
            Pointer = IntPtr.Zero;
        }
    }

    /// <summary>
    /// Where a player or a thing is. X and Y are the ground and Z is the height, whatever the engine's axes.
    /// </summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Position
    {
        private readonly IntPtr id, team, kind;
        /// <summary>In the game's units. Seen from above, +X is right and +Y is up. Angles are in radians.</summary>
        public double X, Y, Z, Yaw, Pitch, Health;
        /// <summary>Which of the numbers after Y are given.</summary>
        public PositionFields Has;

        /// <summary>
        /// A position on the ground. A thing that is no player has a <paramref name="kind"/>, such as "ball".
        /// </summary>
        public Position(NativeText id, double x, double y, NativeText? team = null, NativeText? kind = null) : this()
        {
            this.id = id.Pointer;
            this.team = team?.Pointer ?? IntPtr.Zero;
            this.kind = kind?.Pointer ?? IntPtr.Zero;
            X = x;
            Y = y;
        }

        /// <summary>The id that the player joined with.</summary>
        public readonly string Id => Utf8.Read(id);
        /// <summary>The team's name, or empty.</summary>
        public readonly string Team => Utf8.Read(team);
        /// <summary>What the thing is, or empty for a player.</summary>
        public readonly string Kind => Utf8.Read(kind);
    }

    /// <summary>Plays one demo, from one thread at a time. An error is a <see cref="TickreelException"/>.</summary>
    public sealed unsafe class Player : IDisposable
    {
        private readonly PlayerHandle handle;

        /// <summary>Opens a demo with the later parts of its match, or a case's export.</summary>
        public Player(string path) => Library.Check(Native.tickreel_player_open(Utf8.Bytes(path), out handle));

        /// <summary>Where the player is now.</summary>
        public Playback Playback
        {
            get
            {
                Library.Check(Native.tickreel_player_playback(handle, out Playback* playback));
                Playback copy = *playback;
                GC.KeepAlive(handle);
                return copy;
            }
        }

        /// <summary>The JSON of <c>tickreel info --json</c>. The first call reads the whole demo.</summary>
        public string ReadInfo()
        {
            Library.Check(Native.tickreel_player_info(handle, out IntPtr json));
            string copy = Utf8.Read(json);
            GC.KeepAlive(handle);
            return copy;
        }

        /// <summary>Lets a frame's time pass, which makes events due.</summary>
        public void Advance(double seconds) => Library.Check(Native.tickreel_player_advance(handle, seconds));

        /// <summary>Makes the events due that lead to the state after this tick.</summary>
        public void Seek(ulong tick) => Library.Check(Native.tickreel_player_seek(handle, tick));

        /// <summary>Sets the speed, from 0.25 to 8, or 0 to pause.</summary>
        public void SetSpeed(double speed) => Library.Check(Native.tickreel_player_set_speed(handle, speed));

        /// <summary>Gives the next event that is due. It is valid until the next call of this, or of Dispose.</summary>
        public bool TryNextEvent(out PlaybackEvent next)
        {
            Status status = Library.Check(Native.tickreel_player_next_event(handle, out EventData* data));
            next = status == Status.Ok ? new PlaybackEvent(data) : default;
            return status == Status.Ok;
        }

        /// <summary>Closes the demo's files.</summary>
        public void Dispose() => handle.Dispose();
    }

    /// <summary>Where a <see cref="Player"/> is.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public readonly struct Playback
    {
        /// <summary>The tick after which the game's state is, and the demo's first and last.</summary>
        public readonly ulong Tick, FirstTick, LastTick;
        /// <summary>Ticks per second; how far time has got towards the next tick, from 0 to 1; and the speed.</summary>
        public readonly double TickRate, Fraction, Speed;
    }

    /// <summary>
    /// One step of playback, in the player's memory. Only its strings make garbage, and they come from the demo.
    /// </summary>
    public readonly unsafe ref struct PlaybackEvent
    {
        private readonly EventData* data;

        internal PlaybackEvent(EventData* data) => this.data = data;

        /// <summary>What the event is.</summary>
        public PlaybackEventType Type => data->Type;
        /// <summary>The event's tick.</summary>
        public ulong Tick => data->Tick;
        /// <summary>The last tick of a gap or of skipped ticks.</summary>
        public ulong LastTick => data->LastTick;
        /// <summary>Whether a record is a keyframe part.</summary>
        public bool IsKeyframe => (data->Flags & EventTraits.Keyframe) != 0;
        /// <summary>
        /// Whether the event is on the way to a seek's target, and so should play no sound or effect.
        /// </summary>
        public bool IsCatchingUp => (data->Flags & EventTraits.CatchingUp) != 0;
        /// <summary>A record's channel, as UTF-8, to compare without garbage.</summary>
        public ReadOnlySpan<byte> Channel => Utf8.Span(data->Channel);
        /// <summary>The encoding of a record's channel.</summary>
        public PayloadEncoding Encoding => data->Encoding;
        /// <summary>The schema label of a record's channel.</summary>
        public string Schema => Utf8.Read(data->Schema);
        /// <summary>Who may see a record or a mark. The player hides nothing.</summary>
        public string Audience => Utf8.Read(data->Audience);
        /// <summary>A record's payload.</summary>
        public ReadOnlySpan<byte> Data => new ReadOnlySpan<byte>(data->Data, (int)data->Size);
        /// <summary>The positions that a record holds, if any.</summary>
        public ReadOnlySpan<Position> Positions =>
            new ReadOnlySpan<Position>(data->Positions, (int)data->PositionCount);
        /// <summary>A mark's kind, or a gap's cause.</summary>
        public string Kind => Utf8.Read(data->Kind);
        /// <summary>A mark's label.</summary>
        public string Label => Utf8.Read(data->Label);
        /// <summary>The id of the player whom a mark is about.</summary>
        public string Subject => Utf8.Read(data->Subject);
    }

    /// <summary>The result of verifying a demo.</summary>
    public sealed class Report
    {
        private Report(in ReportData data)
        {
            Verdict = data.Verdict;
            Tone = data.Tone;
            Headline = Utf8.Read(data.Headline);
            Json = Utf8.Read(data.Json);
        }

        /// <summary>The verdict.</summary>
        public Verdict Verdict { get; }
        /// <summary>The colour in which to show the verdict.</summary>
        public Tone Tone { get; }
        /// <summary>The verdict in one line, for people.</summary>
        public string Headline { get; }
        /// <summary>The JSON of <c>tickreel verify --json</c>.</summary>
        public string Json { get; }

        /// <summary>
        /// Checks every byte of a demo, against the texts of a key and of evidence. Call it off the main thread.
        /// </summary>
        public static unsafe Report Verify(string path, string? publicKey = null, string? evidence = null)
        {
            Library.Check(Native.tickreel_verify(
                Utf8.Bytes(path), Utf8.Bytes(publicKey), Utf8.Bytes(evidence), out ReportData* data));
            try
            {
                return new Report(*data);
            }
            finally
            {
                Native.tickreel_report_free(data);
            }
        }
    }

    // The rest mirrors tickreel.h.

    [StructLayout(LayoutKind.Sequential)]
    internal readonly unsafe struct EventData
    {
        public readonly PlaybackEventType Type;
        public readonly EventTraits Flags;
        public readonly ulong Tick, LastTick;
        public readonly IntPtr Channel, Schema, Audience;
        public readonly byte* Data;
        public readonly nuint Size;
        public readonly Position* Positions;
        public readonly nuint PositionCount;
        public readonly IntPtr Kind, Label, Subject;
        public readonly PayloadEncoding Encoding;
    }

    [StructLayout(LayoutKind.Sequential)]
    internal readonly struct ReportData
    {
        public readonly Verdict Verdict;
        public readonly Tone Tone;
        public readonly IntPtr Headline, Json;
    }

    internal sealed class HostHandle : SafeHandle
    {
        public HostHandle() : base(IntPtr.Zero, ownsHandle: true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            Native.tickreel_host_free(handle);
            return true;
        }
    }

    internal sealed class PlayerHandle : SafeHandle
    {
        public PlayerHandle() : base(IntPtr.Zero, ownsHandle: true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            Native.tickreel_player_free(handle);
            return true;
        }
    }

    // Strings are converted here, since the runtime's default on Windows is the ANSI code page.
    internal static unsafe class Utf8
    {
        // A NUL would end the text in C, and so let a player hide the rest of a message.
        public static byte[]? Bytes(string? text) =>
            text == null ? null : Encoding.UTF8.GetBytes(text.Replace('\0', '\uFFFD') + "\0");

        public static IntPtr Allocate(string? text)
        {
            if (Bytes(text) is not byte[] bytes)
            {
                return IntPtr.Zero;
            }
            IntPtr pointer = Marshal.AllocHGlobal(bytes.Length);
            Marshal.Copy(bytes, 0, pointer, bytes.Length);
            return pointer;
        }

        public static ReadOnlySpan<byte> Span(IntPtr text)
        {
            int length = 0;
            while (text != IntPtr.Zero && ((byte*)text)[length] != 0)
            {
                length++;
            }
            return new ReadOnlySpan<byte>((byte*)text, length);
        }

        public static string Read(IntPtr text) => text == IntPtr.Zero ? "" : Encoding.UTF8.GetString(Span(text));
    }

    internal readonly struct Utf8Array : IDisposable
    {
        public Utf8Array(string?[] texts) => Pointers = Array.ConvertAll(texts, Utf8.Allocate);

        public IntPtr[] Pointers { get; }

        public nuint Count => (nuint)Pointers.Length;

        public void Dispose() => Array.ForEach(Pointers, Marshal.FreeHGlobal);
    }

    internal static unsafe class Native
    {
        private const string Name = "tickreel_c";
        private const CallingConvention Cdecl = CallingConvention.Cdecl;

        [UnmanagedFunctionPointer(Cdecl)]
        public delegate void LogCallback(IntPtr user, LogLevel level, IntPtr line);

        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern IntPtr tickreel_version();
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern IntPtr tickreel_last_error();
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_poll_log(LogCallback callback, IntPtr user);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_host_open(
            byte[]? configFile, IntPtr[] defaults, nuint count, out HostHandle host);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_host_send(HostHandle host, byte[]? json, IntPtr[] texts, nuint count);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_host_channel(
            HostHandle host, byte[]? name, PayloadEncoding encoding, byte[]? audience, byte[]? schema,
            out uint channel);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_host_tick(HostHandle host, ulong tick);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_host_keyframe_part(
            HostHandle host, uint channel, byte* data, nuint size, KeyframeOptions flags);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_host_record(HostHandle host, uint channel, byte* data, nuint size);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_host_positions(
            HostHandle host, uint channel, Position* positions, nuint count);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_host_poll(HostHandle host, out IntPtr answer);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_host_close(HostHandle host);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern void tickreel_host_free(IntPtr host);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_player_open(byte[]? path, out PlayerHandle player);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_player_info(PlayerHandle player, out IntPtr json);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_player_advance(PlayerHandle player, double seconds);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_player_seek(PlayerHandle player, ulong tick);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_player_set_speed(PlayerHandle player, double speed);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_player_next_event(PlayerHandle player, out EventData* next);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_player_playback(PlayerHandle player, out Playback* playback);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern void tickreel_player_free(IntPtr player);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern Status tickreel_verify(
            byte[]? path, byte[]? publicKey, byte[]? evidence, out ReportData* report);
        [DllImport(Name, CallingConvention = Cdecl)]
        public static extern void tickreel_report_free(ReportData* report);
    }
}
