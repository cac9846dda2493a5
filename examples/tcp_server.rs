//! A server on loopback that answers each line in upper case, with back-pressure and a graceful shutdown.
//!
//! ```text
//! cargo run --example tcp_server
//! ```
//!
//! It serves a crowd of its own clients, larger than it has room for. While its threads and queue are full, `Block`
//! holds up the accepting thread, so that new connections wait in the operating system's backlog.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use surepool::{Growth, PoolHandle, Queue, RejectionPolicy, ThreadPoolExecutor, interrupt};

const CLIENTS: usize = 40;
/// A read cannot be interrupted, so this bounds how long a silent client holds a thread.
const READ_TIMEOUT: Duration = Duration::from_secs(5);
const GRACE: Duration = Duration::from_secs(10);

fn main() -> Result<(), Box<dyn Error>> {
    let pool = ThreadPoolExecutor::builder()
        .core_pool_size(2)
        .maximum_pool_size(4)
        .growth(Growth::ThreadsFirst)
        .queue(Queue::bounded(4))
        .rejection_policy(RejectionPolicy::Block)
        .thread_name_prefix("connection")
        .build()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let address = listener.local_addr()?;
    println!("listening on {address}");
    let handle = pool.handle();
    let acceptor = thread::spawn(move || accept_until_shutdown(&listener, &handle));

    let clients = Vec::from_iter((0..CLIENTS).map(|n| thread::spawn(move || ask(address, &format!("hello from {n}")))));
    for client in clients {
        print!("{}", client.join().expect("a client panicked")?);
    }

    // Refuse new connections, and make one so that `accept` returns and finds that out.
    pool.shutdown();
    TcpStream::connect(address)?;
    acceptor.join().expect("the acceptor panicked")?;
    if !pool.await_termination(GRACE)? {
        println!(
            "dropping {} connections that were never served",
            pool.shutdown_now().len()
        );
    }
    println!("{pool:?}");
    Ok(())
}

fn accept_until_shutdown(listener: &TcpListener, pool: &PoolHandle) -> io::Result<()> {
    for connection in listener.incoming() {
        let connection = connection?;
        let task = move || serve(&connection).unwrap_or_else(|cause| eprintln!("connection lost: {cause}"));
        // Dropping a rejected task closes its connection.
        match pool.execute(task) {
            Ok(()) => {}
            Err(_) if pool.is_shutdown() => break,
            Err(rejected) => eprintln!("{rejected}"),
        }
    }
    Ok(())
}

fn serve(mut connection: &TcpStream) -> io::Result<()> {
    connection.set_read_timeout(Some(READ_TIMEOUT))?;
    let lines = BufReader::new(connection).lines();
    for line in lines.take_while(|_| !interrupt::is_interrupted()) {
        writeln!(connection, "{}", line?.to_uppercase())?;
    }
    Ok(())
}

fn ask(server: SocketAddr, question: &str) -> io::Result<String> {
    let mut connection = TcpStream::connect(server)?;
    writeln!(connection, "{question}")?;
    let mut answer = String::new();
    BufReader::new(connection).read_line(&mut answer)?;
    Ok(answer)
}
