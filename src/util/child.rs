//! Running a child to its end, a timeout or a cancellation, and leaving none of its processes behind.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use super::platform;

const POLL: Duration = Duration::from_millis(20);
/// A process that escaped may hold a pipe open for ever.
const DRAIN_TIME: Duration = Duration::from_millis(500);

pub struct Job<'a> {
    pub input: Option<Vec<u8>>,
    pub timeout: Duration,
    pub cancelled: &'a AtomicBool,
    /// Of each output, at least the last this many bytes are kept.
    pub keep_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// No code if a signal ended it.
    Exited(Option<i32>),
    TimedOut,
    Cancelled,
}

pub struct Ended {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Reads on a thread, which drops `alive` when the pipe closes.
fn collect(
    pipe: Option<impl Read + Send + 'static>,
    keep_bytes: usize,
    alive: mpsc::Sender<()>,
) -> Arc<Mutex<Vec<u8>>> {
    let collected = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::clone(&collected);
    std::thread::spawn(move || {
        let (mut pipe, mut buffer, _alive) = (pipe, [0; 16 << 10], alive);
        while let Some(length) = pipe
            .as_mut()
            .and_then(|pipe| pipe.read(&mut buffer).ok())
            .filter(|length| *length > 0)
        {
            let mut bytes = shared.lock().unwrap_or_else(PoisonError::into_inner);
            bytes.extend_from_slice(&buffer[..length]);
            if let Some(excess) = bytes
                .len()
                .checked_sub(keep_bytes)
                .filter(|excess| *excess > keep_bytes)
            {
                bytes.drain(..excess);
            }
        }
    });
    collected
}

pub fn run(mut command: Command, job: Job<'_>) -> io::Result<Ended> {
    let stdin = if job.input.is_some() {
        Stdio::piped()
    } else {
        Stdio::null()
    };
    let mut child = command
        .process_group(0)
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let (id, began) = (child.id(), Instant::now());
    if let Some((mut pipe, input)) = child.stdin.take().zip(job.input) {
        std::thread::spawn(move || pipe.write_all(&input));
    }
    let (alive, drained) = mpsc::channel();
    let outputs = [
        collect(child.stdout.take(), job.keep_bytes, alive.clone()),
        collect(child.stderr.take(), job.keep_bytes, alive),
    ];
    let (exit, exited) = mpsc::channel();
    std::thread::spawn(move || exit.send(child.wait()));
    let ending = loop {
        match exited.recv_timeout(POLL) {
            Ok(status) => break Ending::Exited(status?.code()),
            Err(_) if job.cancelled.load(Ordering::Relaxed) => break Ending::Cancelled,
            Err(_) if began.elapsed() >= job.timeout => break Ending::TimedOut,
            Err(_) => {}
        }
    };
    if !matches!(ending, Ending::Exited(_)) {
        platform::kill_tree(id);
        let _ = exited.recv();
    }
    platform::kill_group(id);
    let _ = drained.recv_timeout(DRAIN_TIME);
    let [stdout, stderr] = outputs
        .map(|output| std::mem::take(&mut *output.lock().unwrap_or_else(PoisonError::into_inner)));
    Ok(Ended {
        ending,
        stdout,
        stderr,
    })
}
