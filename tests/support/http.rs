//! Just enough HTTP on loopback: a client that sends exactly what it is told, a server that can misbehave, and a proxy.

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::Arc,
    thread,
};

/// A request or an answer.
#[derive(Clone, Debug, Default)]
pub struct Message {
    /// Its first line.
    pub line: String,
    /// By lower-case name. Several `Set-Cookie` headers are joined as lines.
    pub headers: HashMap<String, String>,
    /// What follows them.
    pub body: Vec<u8>,
}

impl Message {
    /// Reads one whose body has a stated length, or none.
    pub fn read(stream: &mut impl BufRead) -> io::Result<Self> {
        let mut message = Self::read_head(stream)?;
        let len = message.header("content-length").parse().unwrap_or(0);
        stream.take(len).read_to_end(&mut message.body).map(|_| message)
    }

    fn read_head(stream: &mut impl BufRead) -> io::Result<Self> {
        let mut lines = stream.lines();
        let mut message = Self { line: lines.next().ok_or(io::ErrorKind::UnexpectedEof)??, ..Self::default() };
        while let Some((name, value)) = lines.next().transpose()?.as_deref().and_then(|line| line.split_once(':')) {
            let (name, value) = (name.to_lowercase(), value.trim());
            match message.headers.get_mut(&name) {
                Some(cookies) if name == "set-cookie" => *cookies += &format!("\n{value}"),
                _ => _ = message.headers.insert(name, value.into()),
            }
        }
        Ok(message)
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// An answer's status.
    pub fn status(&self) -> u16 {
        self.line.split(' ').nth(1).unwrap().parse().unwrap()
    }

    /// Its body.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }
}

/// Sends a GET for `target` as it stands, with these header lines.
pub fn get(server: SocketAddr, target: &str, headers: &[&str]) -> Message {
    send(server, "GET", target, headers, None)
}

/// Sends a request for `target` as it stands, with these header lines and this body.
pub fn send(server: SocketAddr, method: &str, target: &str, headers: &[&str], body: Option<&[u8]>) -> Message {
    let mut stream = TcpStream::connect(server).unwrap();
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    let host = if headers.contains("Host:") { String::new() } else { format!("Host: {server}\r\n") };
    let length = body.map(|body| format!("Content-Length: {}\r\n", body.len())).unwrap_or_default();
    let head = format!("{method} {target} HTTP/1.1\r\n{host}Connection: close\r\n{length}{headers}\r\n");
    stream.write_all(&[head.as_bytes(), body.unwrap_or_default()].concat()).unwrap();
    Message::read(&mut BufReader::new(stream)).unwrap()
}

fn listen(handle: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> SocketAddr {
    let (listener, handle) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(handle));
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for stream in listener.incoming().map_while(Result::ok) {
            let handle = handle.clone();
            thread::spawn(move || handle(stream));
        }
    });
    address
}

/// Starts a server that sends what `answer` gives for a request, and hangs up.
pub fn serve(answer: impl Fn(&Message) -> Vec<u8> + Send + Sync + 'static) -> SocketAddr {
    listen(move |mut stream| stream.write_all(&answer(&Message::read(&mut BufReader::new(&stream))?)))
}

/// An answer with this status, these header lines and this body.
pub fn answer(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
    [head.as_bytes(), body].concat()
}

/// What an ordinary file server answers to a request for a range.
pub fn answer_range(request: &Message, file: &[u8], headers: &str) -> Vec<u8> {
    let (first, last) = request.header("range").trim_start_matches("bytes=").split_once('-').unwrap();
    let (first, end) = (first.parse().unwrap(), file.len().min(last.parse::<usize>().unwrap() + 1));
    if first >= file.len() {
        return answer(416, &format!("{headers}Content-Range: bytes */{}\r\n", file.len()), &[]);
    }
    answer(206, &format!("{headers}Content-Range: bytes {first}-{}/{}\r\n", end - 1, file.len()), &file[first..end])
}

/// What a [`proxy`] does with a request.
pub enum Fate {
    /// Passes it on.
    Pass,
    /// Passes on its head and half its body, and hangs up on both sides.
    Cut,
    /// Passes it on, and hangs up in place of the answer.
    LoseAnswer,
}

/// Starts a proxy that asks `decide` of each request, and tells `sent` how many bytes each answer had.
pub fn proxy(
    server: SocketAddr,
    decide: impl Fn(&Message) -> Fate + Send + Sync + 'static,
    sent: impl Fn(u64) + Send + Sync + 'static,
) -> SocketAddr {
    listen(move |mut client| {
        let request = Message::read(&mut BufReader::new(&client))?;
        let fate = decide(&request);
        if matches!(fate, Fate::Cut) {
            let mut server = TcpStream::connect(server)?;
            if !request.body.is_empty() {
                server.write_all(closing_head(&request).as_bytes())?;
                server.write_all(&request.body[..request.body.len() / 2])?;
            }
            return server.shutdown(Shutdown::Both);
        }
        let answer = relay(server, &request)?;
        sent(answer.len() as u64);
        if matches!(fate, Fate::Pass) { client.write_all(&answer) } else { Ok(()) }
    })
}

/// Passes a request on to a server, and gives the bytes of its answer.
pub fn relay(server: SocketAddr, request: &Message) -> io::Result<Vec<u8>> {
    let (mut server, mut answer) = (TcpStream::connect(server)?, Vec::new());
    // A server that refuses a body unread resets the connection, and has answered all the same.
    let _ = server.write_all(&[closing_head(request).as_bytes(), &request.body].concat());
    // This does not wait for the server to hang up, which SeaweedFS now and then does only minutes after answering.
    let mut buffer = vec![0; 64 << 10];
    while !is_whole(&answer, request)
        && let Ok(len @ 1..) = server.read(&mut buffer)
    {
        answer.extend_from_slice(&buffer[..len]);
    }
    Ok(answer)
}

/// Whether these bytes are all of the answer to `request`, as far as its head tells.
fn is_whole(answer: &[u8], request: &Message) -> bool {
    let Some(head_len) = answer.windows(4).position(|bytes| bytes == b"\r\n\r\n").map(|at| at + 4) else {
        return false;
    };
    let Ok(head) = Message::read_head(&mut &answer[..head_len]) else { return false };
    match head.header("content-length").parse::<usize>() {
        _ if request.line.starts_with("HEAD ") || matches!(head.status(), 204 | 304) => true,
        Ok(len) => answer.len() >= head_len + len,
        Err(_) => head.header("transfer-encoding") == "chunked" && answer.ends_with(b"\r\n0\r\n\r\n"),
    }
}

/// A request's head, changed to ask that the connection be closed after the answer.
fn closing_head(request: &Message) -> String {
    let others = request.headers.iter().filter(|(name, _)| *name != "connection");
    let headers: String = others.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    format!("{}\r\nconnection: close\r\n{headers}\r\n", request.line)
}
