//! Just enough HTTP to call the server. A client library would not let a subscriber stall.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;
use socket2::{Domain, Socket, Type};
use stepfeed_contract::Success;
use stepfeed_feed::Next;
use stepfeed_server::Server;

use super::answer::{ANSWER_TIMEOUT, Answer};
use crate::Breakdown;

/// A response whose head has been read.
pub(super) struct Response {
    is_ok: bool,
    body: BufReader<TcpStream>,
    /// The part of an event that has arrived.
    event: Vec<u8>,
}

impl Response {
    pub(super) fn to(server: &Server, body: &[u8]) -> Result<Self, Breakdown> {
        let (address, token, length) = (server.address(), server.token(), body.len());
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        // A small buffer fills soon when it is not read.
        socket.set_recv_buffer_size(4096)?;
        socket.set_read_timeout(Some(ANSWER_TIMEOUT))?;
        socket.connect(&address.into())?;

        // In HTTP/1.0 a body has no chunks, and ends with the connection.
        let head = format!(
            "POST /rpc HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\
             Content-Length: {length}\r\n\r\n"
        );
        let mut stream = TcpStream::from(socket);
        stream.write_all(&[head.as_bytes(), body].concat())?;

        let (mut body, mut head) = (BufReader::new(stream), String::new());
        while body.read_line(&mut head)? > "\r\n".len() {}
        Ok(Self { is_ok: head.split(' ').nth(1) == Some("200"), body, event: Vec::new() })
    }

    pub(super) fn accepted(self) -> Answer<Self> {
        Ok(if self.is_ok { Ok(self) } else { Err(serde_json::from_reader(self.body)?) })
    }

    pub(super) fn result(self) -> Answer<Value> {
        Ok(match self.accepted()? {
            Ok(response) => Ok(serde_json::from_reader::<_, Success<_>>(response.body)?.result),
            Err(refusal) => Err(refusal),
        })
    }

    pub(super) fn next_event(&mut self, timeout: Duration) -> Result<Next, Breakdown> {
        self.body.get_ref().set_read_timeout(Some(timeout))?;
        while !self.event.ends_with(b"\n\n") {
            match self.body.read_until(b'\n', &mut self.event) {
                Ok(0) => return Ok(Next::Ended(None)),
                // A comment keeps the connection alive, and is no event.
                Ok(_) if self.event.starts_with(b":") || self.event == b"\n" => self.event.clear(),
                Ok(_) => {}
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) =>
                {
                    return Ok(Next::Pending(None));
                }
                Err(error) => return Err(error.into()),
            }
        }
        let event = String::from_utf8(std::mem::take(&mut self.event))?;
        Ok(match event.split_once("data: ") {
            Some(("", data)) => Next::Notice(serde_json::from_str(data)?),
            Some(("event: error\n", data)) => Next::Ended(Some(serde_json::from_str(data)?)),
            _ => return Err(format!("an event is neither notice nor ending: {event:?}").into()),
        })
    }
}
