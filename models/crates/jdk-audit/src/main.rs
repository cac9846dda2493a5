#[cfg(not(any(loom, shuttle)))]
mod command;

#[cfg(not(any(loom, shuttle)))]
fn main() -> std::process::ExitCode {
    command::main()
}

#[cfg(any(loom, shuttle))]
fn main() {
    panic!("the audit runs on real threads: build it without --cfg loom or --cfg shuttle");
}
