//! A relay before a real server, which lets a test decide what becomes of each request.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

pub(crate) struct Relay {
    listener: TcpListener,
    server_port: u16,
}

/// A request that has not been answered. Dropping it closes its connection.
pub(crate) struct Request {
    head: String,
    body: Vec<u8>,
    client: TcpStream,
    server_port: u16,
}

impl Relay {
    pub(crate) fn to(server_port: u16) -> Self {
        Self { listener: TcpListener::bind("127.0.0.1:0").unwrap(), server_port }
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}/stepfeed", self.listener.local_addr().unwrap())
    }

    /// Passes requests on, until one has this text.
    pub(crate) fn until(&self, text: &str) -> Request {
        loop {
            let request = self.accept();
            if request.head.contains(text) || request.body.starts_with(text.as_bytes()) {
                return request;
            }
            request.pass_on();
        }
    }

    /// Passes all requests on from now on.
    pub(crate) fn step_aside(self) {
        std::thread::spawn(move || self.until("no request has this"));
    }

    fn accept(&self) -> Request {
        let client = self.listener.accept().unwrap().0;
        let (mut input, mut head) = (BufReader::new(&client), String::new());
        while input.read_line(&mut head).unwrap() > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.unwrap().parse().unwrap()];
        input.read_exact(&mut body).unwrap();
        Request { head, body, client, server_port: self.server_port }
    }
}

impl Request {
    /// Sends the server the request with this much of its body.
    pub(crate) fn begin(&self, body_bytes: usize) -> TcpStream {
        let mut server = TcpStream::connect(("127.0.0.1", self.server_port)).unwrap();
        write!(server, "{}\r\nConnection: close\r\n\r\n", self.head.trim_end()).unwrap();
        server.write_all(&self.body[..body_bytes.min(self.body.len())]).unwrap();
        server
    }

    /// The server's whole reply, which the client does not get.
    pub(crate) fn ask(&self) -> Vec<u8> {
        let mut reply = Vec::new();
        self.begin(usize::MAX).read_to_end(&mut reply).unwrap();
        reply
    }

    pub(crate) fn pass_on(mut self) {
        let _ = io::copy(&mut self.begin(usize::MAX), &mut self.client);
    }

    pub(crate) fn send(mut self, reply: &[u8]) {
        self.client.write_all(reply).unwrap();
    }

    pub(crate) fn answer(self, status: u16, text: &str) {
        let head =
            format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}", text.len());
        self.send(format!("{head}\r\n\r\n{text}").as_bytes());
    }
}
