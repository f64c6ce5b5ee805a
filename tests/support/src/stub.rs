//! A client for qemu-user's gdb stub.
//!
//! Source: the GDB manual, "GDB Remote Serial Protocol".

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Child;
use std::time::Duration;

use crate::{Scratch, Target};

pub struct Stub {
    qemu: Child,
    socket: BufReader<UnixStream>,
    _folder: Scratch,
}

impl Stub {
    /// Starts the program, stopped at its first instruction.
    pub fn start(target: Target, program: &Path) -> Self {
        let folder = Scratch::new();
        let path = folder.join("stub");
        let mut command = target.qemu();
        command.args(target.key.starts_with("ppc").then_some(["-cpu", "power10"]).iter().flatten());
        let mut qemu = command.arg("-g").arg(&path).arg(program).spawn().expect("qemu starts");
        let socket = loop {
            if let Ok(socket) = UnixStream::connect(&path) {
                break socket;
            }
            assert_eq!(qemu.try_wait().expect("qemu is our child"), None, "qemu ended early");
            std::thread::sleep(Duration::from_millis(5));
        };
        let mut stub = Self { qemu, socket: BufReader::new(socket), _folder: folder };
        // qemu writes single registers only for a client that has asked for their layout.
        stub.ask("qXfer:features:read:target.xml:0,400");
        stub
    }

    fn ask(&mut self, request: &str) -> String {
        let checksum = request.bytes().fold(0, u8::wrapping_add);
        let packet = format!("+${request}#{checksum:02x}");
        self.socket.get_mut().write_all(packet.as_bytes()).expect("the stub listens");
        let mut reply = Vec::new();
        self.socket.skip_until(b'$').expect("the stub answers");
        self.socket.read_until(b'#', &mut reply).expect("the stub answers");
        self.socket.read_exact(&mut [0; 2]).expect("a checksum follows");
        reply.pop();
        String::from_utf8_lossy(&reply).into_owned()
    }

    /// Runs one instruction. Returns `false` if the program has exited.
    pub fn step(&mut self) -> bool {
        let reply = self.ask("s");
        assert!(reply.starts_with("T05") || reply == "W00", "the program stopped with {reply}");
        reply != "W00"
    }

    /// Runs one instruction. Returns `false` if it raised a signal, which is not delivered.
    pub fn try_step(&mut self) -> bool {
        self.ask("s").starts_with("T05")
    }

    /// The registers' bytes, in gdb's order.
    pub fn registers(&mut self) -> Vec<u8> {
        from_hex(&self.ask("g"))
    }

    pub fn register(&mut self, number: usize) -> Vec<u8> {
        from_hex(&self.ask(&format!("p{number:x}")))
    }

    pub fn set_register(&mut self, number: usize, bytes: &[u8]) {
        assert_eq!(self.ask(&format!("P{number:x}={}", to_hex(bytes))), "OK");
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        if !bytes.is_empty() {
            assert_eq!(
                self.ask(&format!("M{address:x},{:x}:{}", bytes.len(), to_hex(bytes))),
                "OK"
            );
        }
    }

    /// Empty if the memory is not all there.
    pub fn read(&mut self, address: u64, length: u64) -> Vec<u8> {
        let reply = self.ask(&format!("m{address:x},{length:x}"));
        if reply.starts_with('E') { Vec::new() } else { from_hex(&reply) }
    }
}

impl Drop for Stub {
    fn drop(&mut self) {
        self.qemu.kill().and_then(|()| self.qemu.wait()).ok();
    }
}

fn from_hex(digits: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).expect("the reply is hex");
    (0..digits.len()).step_by(2).map(byte).collect()
}

fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
