//! Any statuses, headers and listings from an HTTP server, which runs here on loopback.
//!
//! A piece is one answer: three bytes of choices, then lines that each replace a header. The first byte of a line says
//! which. The body is always what its headers would say if they were left alone, so a read must be right or fail.

#![no_main]

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{LazyLock, Mutex},
    thread,
};

use libfuzzer_sys::fuzz_target;
use regex::Regex;
use tickreel_fuzz::{PLAIN, pieces};
use tickreel_player::Source;
use tickreel_remote::{Client, Search};

const STATUSES: [u16; 4] = [206, 200, 416, 204];
const HEADERS: [&str; 9] = [
    "content-range",
    "etag",
    "last-modified",
    "date",
    "content-encoding",
    "tickreel-id",
    "tickreel-state",
    "tickreel-from",
    "age",
];

/// Longer than the client's first request.
static FILE: LazyLock<Vec<u8>> =
    LazyLock::new(|| PLAIN.iter().copied().chain((0..10_000_u32).flat_map(u32::to_le_bytes)).collect());
/// The number of the input, by which late requests of an earlier one are known, and its answers from last to first.
static SCRIPT: Mutex<(u64, Vec<Vec<u8>>)> = Mutex::new((0, Vec::new()));
static CLIENT: LazyLock<Client> = LazyLock::new(Client::new);
static SERVER: LazyLock<SocketAddr> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(thread::spawn(|| serve(stream)))));
    address
});

fn serve(stream: TcpStream) -> io::Result<()> {
    let mut request = String::new();
    for line in BufReader::new(&stream).lines() {
        match line? {
            line if line.is_empty() => (&stream).write_all(&answer(&std::mem::take(&mut request)))?,
            line => request += &(line + "\n"),
        }
    }
    Ok(())
}

fn answer(request: &str) -> Vec<u8> {
    static ASKED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:from|bytes)=(\d+)(?:(?:-|&to=)(\d+))?").unwrap());
    let reply = |status: u16, headers: &str, body: &[u8]| {
        [format!("HTTP/1.1 {status} \r\ncontent-length: {}\r\n{headers}\r\n", body.len()).as_bytes(), body].concat()
    };
    let mut script = SCRIPT.lock().unwrap();
    let piece = request.starts_with(&format!("GET /{}/", script.0)).then(|| script.1.pop()).flatten();
    // Unlike most failures, this one is not tried again.
    let Some([status, how, short, lines @ ..]) = piece.as_deref() else { return reply(410, "", &[]) };
    let Some(asked) = ASKED.captures(request) else { return reply(200, "", lines) };

    let number = |nth| asked.get(nth).map(|digits| digits.as_str().parse::<usize>().unwrap());
    let (status, is_piece) = (STATUSES[usize::from(status % 4)], request.contains("from="));
    let is_shifted = how & 1 != 0 && lines.is_empty();
    let (start, end) = match status {
        200 if !is_piece => (0, FILE.len()),
        _ => (
            number(1).unwrap() + usize::from(is_shifted),
            number(2).map_or(FILE.len(), |to| to + usize::from(!is_piece)),
        ),
    };
    let body = FILE.get(start..end.min(FILE.len())).filter(|_| status != 204).unwrap_or_default();
    let body = &body[..body.len() >> (short % 16)];

    let mut values = HEADERS.map(|_| None);
    values[0] = Some(format!("bytes {start}-{}/{}", (start + body.len()).saturating_sub(1), FILE.len()));
    values[5] = (how & 2 != 0).then(|| "ab".into());
    values[6] = (how & 4 != 0).then(|| "live".into());
    values[7] = Some(start.to_string());
    for line in lines.split(|byte| *byte == b'\n') {
        let [which, value @ ..] = line else { continue };
        values[usize::from(*which) % HEADERS.len()] =
            Some(String::from_utf8_lossy(value).replace(char::is_control, ""));
    }
    let header = |(name, value): (&&str, Option<String>)| Some(format!("{name}: {}\r\n", value?));
    reply(status, &HEADERS.iter().zip(values).filter_map(header).collect::<String>(), body)
}

fuzz_target!(|input: &[u8]| {
    let url = {
        let mut script = SCRIPT.lock().unwrap();
        *script = (script.0 + 1, pieces(input).into_iter().take(8).rev().map(Vec::from).collect());
        format!("http://{}/{}/demos/", *SERVER, script.0)
    };
    if input.starts_with(b"L") {
        return drop(CLIENT.list(&url, Search::All));
    }
    let source = CLIENT.open(&format!("{url}a.reel")).unwrap();
    let read = |offset: u64| {
        let mut bytes = [0; 100];
        if source.read_at(offset, &mut bytes).is_ok() {
            assert_eq!(FILE.get(offset as usize..offset as usize + bytes.len()), Some(&bytes[..]));
        }
    };
    let Ok(size) = source.size() else { return };
    [0, 20_000, size.saturating_sub(100), 30_000].into_iter().for_each(read);
    // Seldom, since it sleeps.
    if input.len() % 64 == 63 && source.may_grow().unwrap() && source.wait().is_ok() {
        read(source.size().unwrap().saturating_sub(100));
    }
});
