// Records a short race, verifies the ban's clip against its evidence, plays the clip, and seeks in it.
//
//     LD_LIBRARY_PATH=FOLDER_OF_THE_LIBRARY dotnet run
//
// In an engine, Server.Step belongs in FixedUpdate or _PhysicsProcess, and Viewer.Frame in Update or _Process. This
// program has been run in neither Unity nor Godot.

using System;
using System.Buffers.Binary;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using Tickreel;

internal sealed class Server : IDisposable
{
    private readonly Host host = new Host("replay.toml", "dir=replays", "keyframe_seconds=2");
    private readonly NativeText runnerId = new NativeText("account-1");
    private readonly uint world, moves, positions;
    private int distance;

    public Server()
    {
        if (!IsRecorded)
        {
            Console.Error.WriteLine($"this match is not recorded: {host.OpenError}");
        }
        Check(host.Send(@"{""type"":""header"",""game"":""footrace"",""map"":""straight"",""tick_rate"":50}"));
        Check(host.DeclareChannel("world", PayloadEncoding.Bytes, out world));
        Check(host.DeclareChannel("moves", PayloadEncoding.Bytes, out moves));
        Check(host.DeclareChannel("positions", PayloadEncoding.Positions, out positions));
    }

    public bool IsRecorded => host.OpenError == null;

    // Only a tick with a line of JSON, an answer or a log line makes garbage.
    public void Step(ulong tick)
    {
        if (Check(host.Tick(tick)) == Status.KeyframeDue)
        {
            Span<byte> state = stackalloc byte[sizeof(int)];
            BinaryPrimitives.WriteInt32LittleEndian(state, distance);
            Check(host.KeyframePart(world, state));
        }
        if (tick == 0)
        {
            Check(host.Send(@"{""type"":""join"",""id"":?,""name"":?}", "account-1", "Zoë"));
        }
        byte step = (byte)(1 + tick % 3);
        distance += step;
        Check(host.Record(moves, stackalloc byte[] { step }));
        Check(host.Positions(positions, stackalloc Position[] { new Position(runnerId, distance, 0) }));
        TakeAnswers();
    }

    public void Ban(string banId, string reason) =>
        Check(host.Send(@"{""type"":""ban"",""hold"":?,""subject"":?,""reason"":?}", banId, "account-1", reason));

    // Closing seals the files, and the last evidence comes only then.
    public void Close()
    {
        Check(host.Close());
        TakeAnswers();
    }

    public void Dispose()
    {
        host.Dispose();
        runnerId.Dispose();
    }

    private void TakeAnswers()
    {
        while (host.TryPoll(out string? answer))
        {
            // A real server parses this JSON, and files the object under "evidence" with the ban.
            Console.WriteLine(answer);
        }
        Library.PollLog(static (level, line) => Console.Error.WriteLine($"[{level}] {line}"));
    }

    private Status Check(Status status)
    {
        if (status < 0 && IsRecorded)
        {
            Console.Error.WriteLine($"tickreel: {Library.LastError}");
        }
        return status;
    }
}

internal sealed class Viewer
{
    private static readonly byte[] World = Encoding.UTF8.GetBytes("world"), Moves = Encoding.UTF8.GetBytes("moves");

    public int Distance { get; private set; }

    public bool IsFinished { get; private set; }

    // Playing and seeking give the same kinds of events, so this one loop serves both.
    public void Frame(Player player, double seconds)
    {
        player.Advance(seconds);
        while (player.TryNextEvent(out PlaybackEvent next))
        {
            switch (next.Type)
            {
                case PlaybackEventType.Reset:
                    Distance = 0;
                    break;
                case PlaybackEventType.Record when next.Channel.SequenceEqual(World) && next.Data.Length == sizeof(int):
                    Distance = BinaryPrimitives.ReadInt32LittleEndian(next.Data);
                    break;
                case PlaybackEventType.Record when next.Channel.SequenceEqual(Moves) && next.Data.Length == 1:
                    Distance += MemoryMarshal.Read<byte>(next.Data);
                    break;
                case PlaybackEventType.Finished:
                    IsFinished = true;
                    break;
            }
        }
    }
}

internal static class Program
{
    private static int Main()
    {
        using var server = new Server();
        for (ulong tick = 0; tick < 300; tick++)
        {
            server.Step(tick);
        }
        server.Ban("ban-4711", "too fast");
        server.Close();
        if (!server.IsRecorded)
        {
            return 0;
        }

        string clip = Directory.GetFiles("replays/evidence", "*.reel").OrderBy(File.GetLastWriteTimeUtc).Last();
        // Whoever can forge the clip can forge this copy beside it, so a real viewer takes the evidence that was filed.
        Report report = Report.Verify(clip, evidence: File.ReadAllText(Path.ChangeExtension(clip, "json")));
        Console.WriteLine(report.Headline);
        if (report.Verdict == Verdict.Rejected)
        {
            return 1;
        }

        using var player = new Player(clip);
        var viewer = new Viewer();
        while (!viewer.IsFinished)
        {
            viewer.Frame(player, 1.0 / 60);
        }
        Console.WriteLine($"played to tick {player.Playback.Tick}: {viewer.Distance}");
        player.Seek(149);
        viewer.Frame(player, 0);
        Console.WriteLine($"sought to tick {player.Playback.Tick}: {viewer.Distance}");
        return 0;
    }
}
