//! A fixed address in front of servers that come and go, whose connections can be cut.

use std::io;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use stepfeed_client::Client;
use stepfeed_server::Server;

pub(crate) struct Relay {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    target: Option<SocketAddr>,
    open: Vec<TcpStream>,
}

impl Relay {
    pub(crate) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = relay.state.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let mut state = state.lock().unwrap();
                if let Some(Ok(far)) = state.target.map(TcpStream::connect) {
                    pump(&near, &far);
                    pump(&far, &near);
                    state.open.push(near);
                }
            }
        });
        relay
    }

    pub(crate) fn client(&self, server: &Server) -> Client {
        Client::new(&format!("http://{}/?token={}", self.address, server.token())).unwrap()
    }

    pub(crate) fn point_at(&self, server: Option<&Server>) {
        self.state.lock().unwrap().target = server.map(Server::address);
    }

    pub(crate) fn cut(&self) {
        self.state.lock().unwrap().open.drain(..).for_each(|it| _ = it.shutdown(Shutdown::Both));
    }
}

fn pump(from: &TcpStream, to: &TcpStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    thread::spawn(move || {
        let _ = to.set_nodelay(true);
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    });
}
