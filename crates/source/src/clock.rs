//! The wall clock and the boot clock, and an alarm on the first that still rings after a suspend.

use std::io;
use std::os::fd::OwnedFd;
use std::time::{Duration, SystemTime};

use rustix::io::Errno;
use rustix::time::{self, ClockId, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};
use status_model::Time;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub fn now() -> Time {
    SystemTime::now().into()
}

/// This clock runs through a suspend, and nobody can set it.
pub fn since_boot() -> Duration {
    time::clock_gettime(ClockId::Boottime).try_into().unwrap_or_default()
}

/// How long the machine has been suspended since it booted.
pub fn time_asleep() -> Duration {
    since_boot().saturating_sub(time::clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default())
}

pub fn booted_at() -> Time {
    now() + -(since_boot().as_millis() as i64)
}

#[derive(PartialEq)]
pub enum Ring {
    OnTime,
    ClockWasSet,
}

/// tokio's timers stand still during a suspend, and would expire a session a night late.
pub struct Alarm(AsyncFd<OwnedFd>);

impl Alarm {
    pub fn new() -> io::Result<Self> {
        let fd =
            time::timerfd_create(TimerfdClockId::Realtime, TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC)?;
        status_process::pollable(fd, Interest::READABLE).map(Self)
    }

    /// Returns at `time`, or sooner if the clock is set. Never, without a time.
    pub async fn rings(&self, time: Option<Time>) -> io::Result<Ring> {
        let millis = time.map_or(0, |time| time.0.max(1));
        let at = Timespec { tv_sec: millis / 1000, tv_nsec: (millis % 1000 * 1_000_000) as _ };
        let flags = TimerfdTimerFlags::ABSTIME | TimerfdTimerFlags::CANCEL_ON_SET;
        let setting = Itimerspec { it_interval: Timespec::default(), it_value: at };
        let set = |flags| time::timerfd_settime(self.0.get_ref(), flags, &setting);
        // gVisor refuses the second flag.
        let without_notice =
            |error| if error == Errno::INVAL { set(TimerfdTimerFlags::ABSTIME) } else { Err(error) };
        let rung = match set(flags).or_else(without_notice) {
            Ok(_) => self
                .0
                .async_io(Interest::READABLE, |fd| Ok(rustix::io::read(fd, &mut [0; 8])?))
                .await
                .map(drop),
            Err(error) => Err(error.into()),
        };
        match rung {
            Err(error) if error.raw_os_error() == Some(libc::ECANCELED) => Ok(Ring::ClockWasSet),
            rung => rung.map(|()| Ring::OnTime),
        }
    }
}
