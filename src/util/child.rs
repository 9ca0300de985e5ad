//! Runs a child until it ends, times out or is cancelled, and leaves none of its processes behind.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::platform;

const POLL: Duration = Duration::from_millis(20);
/// A process that escaped may hold a pipe open for ever.
const DRAIN_TIME: Duration = Duration::from_millis(500);
const READ_BUFFER_BYTES: usize = 16 << 10;

pub struct Job<'a> {
    pub input: Option<Vec<u8>>,
    pub timeout: Duration,
    pub cancelled: &'a AtomicBool,
    /// Of each output, at least the last this many bytes are kept.
    pub keep_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChildEnding {
    /// No code if a signal ended it.
    Exited(Option<i32>),
    TimedOut,
    Cancelled,
}

pub struct Ended {
    pub ending: ChildEnding,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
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
    let leader = child.id();
    let began = Instant::now();

    if let Some(mut pipe) = child.stdin.take()
        && let Some(input) = job.input
    {
        thread::spawn(move || pipe.write_all(&input));
    }

    // Nothing is sent on this channel. It disconnects when both readers have finished.
    let (reading, readers_done) = mpsc::channel();
    let stdout = Output::collect(child.stdout.take(), job.keep_bytes, reading.clone());
    let stderr = Output::collect(child.stderr.take(), job.keep_bytes, reading);

    let (exit, exited) = mpsc::channel();
    thread::spawn(move || exit.send(child.wait()));
    let ending = loop {
        match exited.recv_timeout(POLL) {
            Ok(status) => break ChildEnding::Exited(status?.code()),
            Err(_) if job.cancelled.load(Ordering::Relaxed) => break ChildEnding::Cancelled,
            Err(_) if began.elapsed() >= job.timeout => break ChildEnding::TimedOut,
            Err(_) => {}
        }
    };

    if !matches!(ending, ChildEnding::Exited(_)) {
        platform::kill_tree(leader);
        let _ = exited.recv();
    }
    platform::kill_group(leader);

    let _ = readers_done.recv_timeout(DRAIN_TIME);
    Ok(Ended {
        ending,
        stdout: stdout.take(),
        stderr: stderr.take(),
    })
}

/// What has been read from one of the child's pipes so far.
#[derive(Clone, Default)]
struct Output(Arc<Mutex<Vec<u8>>>);

impl Output {
    /// Reads on a thread, which drops `reading` when the pipe closes.
    fn collect(
        pipe: Option<impl Read + Send + 'static>,
        keep_bytes: usize,
        reading: mpsc::Sender<()>,
    ) -> Self {
        let output = Self::default();
        let Some(mut pipe) = pipe else {
            return output;
        };

        let shared = output.clone();
        thread::spawn(move || {
            let mut buffer = [0; READ_BUFFER_BYTES];
            while let Ok(length @ 1..) = pipe.read(&mut buffer) {
                shared.append(&buffer[..length], keep_bytes);
            }
            drop(reading);
        });
        output
    }

    fn append(&self, more: &[u8], keep_bytes: usize) {
        let mut bytes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        bytes.extend_from_slice(more);

        // Dropping the start moves all the rest, so it waits until there is twice too much.
        let excess = bytes.len().saturating_sub(keep_bytes);
        if excess > keep_bytes {
            bytes.drain(..excess);
        }
    }

    fn take(&self) -> Vec<u8> {
        let mut bytes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::take(&mut bytes)
    }
}
