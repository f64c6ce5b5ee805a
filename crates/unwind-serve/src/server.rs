//! Answers `GET` and `HEAD`, one request a connection.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use crate::routes::{Route, Routes};

/// Cookies are shared by all ports of a host, so a browser may send many that are not ours.
const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 128;
const IDLE_LIMIT: Duration = Duration::from_secs(30);

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Listens on 127.0.0.1. With port 0 the system picks a free one.
    pub fn bind(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let address = listener.local_addr()?;
        Ok(Self { listener, address })
    }

    /// The URL of the root, without a trailing slash.
    pub fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Serves until the process ends.
    pub fn run(&self, routes: &Routes) {
        thread::scope(|scope| {
            for stream in self.listener.incoming().flatten() {
                // A browser that hangs up early is no fault of the server's.
                scope.spawn(move || answer(stream, routes).ok());
            }
        });
    }
}

struct Request {
    method: String,
    target: String,
    host: String,
}

fn answer(mut stream: TcpStream, routes: &Routes) -> io::Result<()> {
    stream.set_read_timeout(Some(IDLE_LIMIT))?;
    stream.set_nodelay(true)?;
    let Some(request) = read_request(&mut stream)? else {
        return refuse(stream, "400 Bad Request");
    };
    if !names_loopback(&request.host) {
        return refuse(stream, "403 Forbidden");
    }
    match (request.method.as_str(), routes.find(&request.target)) {
        ("GET", Some(route)) => send(stream, route, true),
        ("HEAD", Some(route)) => send(stream, route, false),
        ("GET" | "HEAD", None) => refuse(stream, "404 Not Found"),
        _ => refuse(stream, "405 Method Not Allowed"),
    }
}

fn read_request(stream: &mut TcpStream) -> io::Result<Option<Request>> {
    let mut head = vec![0; MAX_HEAD_BYTES];
    let mut filled = 0;
    loop {
        let count = stream.read(&mut head[filled..])?;
        filled += count;
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Request::new(&mut headers);
        match parsed.parse(&head[..filled]) {
            Ok(httparse::Status::Complete(_)) => return Ok(owned(&parsed)),
            Ok(httparse::Status::Partial) if count > 0 && filled < head.len() => {}
            _ => return Ok(None),
        }
    }
}

fn owned(parsed: &httparse::Request) -> Option<Request> {
    let mut headers = parsed.headers.iter();
    let host = headers.find(|header| header.name.eq_ignore_ascii_case("host"))?;
    Some(Request {
        method: parsed.method?.to_owned(),
        target: parsed.path?.to_owned(),
        host: String::from_utf8_lossy(host.value).to_ascii_lowercase(),
    })
}

/// Any port will do, because `ssh -L` may forward another one to ours.
fn names_loopback(host: &str) -> bool {
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    matches!(name, "127.0.0.1" | "localhost" | "[::1]")
}

fn send(mut stream: TcpStream, route: &Route, with_body: bool) -> io::Result<()> {
    let Ok(file) = File::open(&route.file) else {
        return refuse(stream, "404 Not Found");
    };
    let length = file.metadata()?.len();
    stream.write_all(head("200 OK", route.media_type, length).as_bytes())?;
    if with_body {
        io::copy(&mut file.take(length), &mut stream)?;
    }
    Ok(())
}

fn refuse(mut stream: TcpStream, status: &str) -> io::Result<()> {
    let response = head(status, "text/plain", status.len() as u64) + status;
    stream.write_all(response.as_bytes())
}

fn head(status: &str, media_type: &str, length: u64) -> String {
    format!(
        "HTTP/1.1 {status}\r\n\
         Content-Type: {media_type}\r\n\
         Content-Length: {length}\r\n\
         Cache-Control: no-store\r\n\
         Cross-Origin-Resource-Policy: same-origin\r\n\
         X-Content-Type-Options: nosniff\r\n\
         Connection: close\r\n\r\n"
    )
}
