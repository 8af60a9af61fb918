// Tests of the C# binding, which .ci/c runs on .NET and on Mono in an empty folder. With the argument "declarations" it
// prints C++ instead.

using System;
using System.IO;
using System.Text;
using Tickreel;

internal static class Program
{
    private const string Folder = "démos";
    private const string Id = "账号-1";

    private static void Main(string[] args)
    {
        if (args.Length == 1 && args[0] == "declarations")
        {
            Declarations.Print();
            return;
        }
        RecordWithoutGarbage();
        PlayWhatWasRecorded(Directory.GetFiles(Path.Combine(Folder, "matches"), "*.reel")[0]);
        ErrorsReachTheCaller();
    }

    private static void RecordWithoutGarbage()
    {
        using var host = new Host(null, $"dir={Folder}", "min_free_mib=0");
        using NativeText id = new(Id), team = new("red");
        Equal(Status.Ok, host.Send(@"{""type"":""header"",""tick_rate"":50}"));
        Equal(Status.Ok, host.DeclareChannel("moves", PayloadEncoding.Text, out uint moves, "staff", "move/1"));
        Equal(Status.Ok, host.DeclareChannel("positions", PayloadEncoding.Positions, out uint positions));
        Position[] everyone = { new(id, 1.5, -2, team) { Health = 75, Has = PositionFields.Health } };
        byte[] move = Encoding.UTF8.GetBytes("left");

        // An answer or a log line is a new string, so its tick may make garbage.
        bool hasText = false;
        Action<LogLevel, string> noteLine = (_, _) => hasText = true;
        int ticksWithGarbage = 0, ticksWithText = 0;
        for (ulong tick = 0; tick < 1000; tick++)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            bool isOk = host.Tick(tick) >= 0 && host.KeyframePart(moves, move) == Status.Ok;
            isOk &= host.Record(moves, move) == Status.Ok && host.Positions(positions, everyone) == Status.Ok;
            hasText = host.TryPoll(out _);
            Library.PollLog(noteLine);
            // The first tick loads code.
            ticksWithGarbage += tick > 0 && !hasText && GC.GetAllocatedBytesForCurrentThread() != before ? 1 : 0;
            ticksWithText += hasText ? 1 : 0;
            Equal(true, isOk);
        }
        Equal(0, ticksWithGarbage);
        Equal(true, ticksWithText is > 0 and < 100);
        string mark = @"{""type"":""mark"",""tick"":999,""kind"":?,""label"":?,""subject"":?}";
        Equal(Status.Ok, host.Send(mark, "kill", "a\0\"b\uD800", Id));
    }

    private static void PlayWhatWasRecorded(string path)
    {
        Report report = Report.Verify(path);
        Equal((Verdict.Whole, Tone.Neutral), (report.Verdict, report.Tone));
        using var player = new Player(path);
        Equal(true, player.ReadInfo().Contains("kill", StringComparison.Ordinal));
        player.SetSpeed(0);
        player.Seek(999);
        string position = "", record = "", mark = "";
        while (player.TryNextEvent(out PlaybackEvent next))
        {
            foreach (Position each in next.Positions.ToArray())
            {
                position =
                    FormattableString.Invariant($"{each.Id} {each.Team} {each.X} {each.Y} {each.Health} {each.Has}");
            }
            if (next.IsKeyframe && next.Encoding == PayloadEncoding.Text)
            {
                string channel = Encoding.UTF8.GetString(next.Channel);
                record = $"{channel} {next.Audience} {next.Schema} {Encoding.UTF8.GetString(next.Data)}";
            }
            if (next.Type == PlaybackEventType.Mark)
            {
                mark = $"{next.Tick} {next.Kind} {next.Label} {next.Subject}";
            }
        }
        Equal($"{Id} red 1.5 -2 75 Health", position);
        Equal("moves staff move/1 left", record);
        Equal($"999 kill a\uFFFD\"b\uFFFD {Id}", mark);
        Playback now = player.Playback;
        Equal((999UL, 0UL, 999UL, 50.0, 0.0), (now.Tick, now.FirstTick, now.LastTick, now.TickRate, now.Speed));
    }

    private static void ErrorsReachTheCaller()
    {
        using var host = new Host(null, "ring_secnods=1");
        Equal(true, host.OpenError?.Contains("ring_secnods", StringComparison.Ordinal));
        Equal(Status.ErrorArgument, host.Tick(0));
        Equal(false, host.TryPoll(out _));
        Status status = Status.Ok;
        try
        {
            new Player("missing.reel").Dispose();
        }
        catch (TickreelException error) when (error.Message.Contains("missing.reel", StringComparison.Ordinal))
        {
            status = error.Status;
        }
        Equal(Status.ErrorIo, status);
    }

    private static void Equal<T>(T expected, T actual)
    {
        if (!Equals(expected, actual))
        {
            throw new InvalidOperationException($"expected {expected}, and got {actual}");
        }
    }
}
