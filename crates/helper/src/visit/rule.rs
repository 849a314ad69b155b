//! When a reply counts as seen, as a pure function of what happens and when. docs/using.md has it in words.
//!
//! Times are since boot, so they run on through a suspend and nobody can set them.

use std::time::Duration;

use status_model::Episode;

/// Someone who leaves sooner was passing through.
pub const STAY: Duration = Duration::from_millis(1500);
/// With no input for this long, the chair may have been empty.
pub const AWAY: Duration = Duration::from_secs(120);
/// A pane that comes to the front this soon after an input was brought there by the user.
pub const RECENT: Duration = Duration::from_secs(2);
/// Input that locks the screen has done so by then.
pub const LOCK_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub enum Event {
    /// The first input since the last look.
    Input,
    /// Another window or tab has the keyboard, or something covers it. A look will tell what.
    FocusChanged,
    /// Something has closed. The input that closed it did not choose what has the keyboard now.
    Uncovered,
    Look {
        front: Front,
        last_input: Duration,
    },
    Locked,
    /// Where the desktop does not tell of this, the first look after a lock stands for it.
    Unlocked,
}

/// What has the keyboard.
#[derive(Clone, Debug, PartialEq)]
pub enum Front {
    /// The pane of an unseen session, with the time at which its turn was found to have ended.
    Pane(Episode, Duration),
    Elsewhere,
    /// The overview, a menu or a half-pressed shortcut. A lock may come of it.
    Covered,
}

#[derive(Default)]
pub struct Rule {
    last_input: Option<Duration>,
    stay: Option<Stay>,
    /// Read, unless the input that showed it turns out to lock the screen. Each with the time that settles it.
    read: Vec<(Episode, Duration)>,
    is_covered: bool,
    is_locked: bool,
    /// Input from before this time went to a lock screen.
    unlocked_at: Duration,
    uncovered_at: Duration,
}

/// One pane has had the keyboard without a break.
struct Stay {
    episode: Episode,
    since: Duration,
    /// The first input in it, from which a stay is enough by itself.
    input_at: Option<Duration>,
}

/// Says whether a turn that was interrupted before any reply is the doing of the user, whose pane it has just ended in.
pub fn is_own_interruption(ended_at: Duration, last_input: Duration, now: Duration) -> bool {
    now < ended_at + RECENT && ended_at < last_input + RECENT
}

impl Rule {
    /// Returns the episodes that have now been seen.
    pub fn step(&mut self, event: Event, now: Duration) -> Vec<Episode> {
        match event {
            Event::Locked => *self = Self { is_locked: true, ..Self::default() },
            Event::Unlocked => *self = Self { unlocked_at: now, ..Self::default() },
            Event::Input => self.input(now),
            Event::FocusChanged => self.stay = None,
            Event::Uncovered => self.uncovered_at = now,
            Event::Look { front, last_input } => return self.look(front, last_input, now),
        }
        Vec::new()
    }

    /// When a look would decide something, although nothing has happened.
    pub fn due(&self) -> Option<Duration> {
        let stayed = self.stay.as_ref().and_then(|stay| Some(stay.input_at? + STAY));
        let settled = self.read.iter().map(|(_, at)| *at).filter(|_| !self.is_covered);
        settled.chain(stayed).min()
    }

    /// Says whether the next input matters even if it changes no focus.
    pub fn awaits_input(&self) -> bool {
        self.stay.is_some() || self.is_covered
    }

    pub fn is_following(&self, episode: &Episode) -> bool {
        self.stay.as_ref().is_some_and(|stay| stay.episode == *episode)
    }

    fn input(&mut self, at: Duration) {
        if self.last_input >= Some(at) || self.is_locked || at <= self.unlocked_at {
            return;
        }
        let was_away = self.last_input.replace(at).is_none_or(|last| at - last >= AWAY);
        // Each look dates the last input a little differently, so an old one can come here again.
        let Some(stay) = self.stay.as_mut().filter(|stay| at >= stay.since) else { return };
        if was_away {
            stay.since = at;
        }
        if at >= stay.since + STAY {
            self.read.push((stay.episode.clone(), at + LOCK_DELAY));
        }
        stay.input_at.get_or_insert(at);
    }

    fn look(&mut self, front: Front, last_input: Duration, now: Duration) -> Vec<Episode> {
        if self.is_locked {
            self.step(Event::Unlocked, now);
        }
        // The last input may have come after the pane was left, so it counts only for one that is still there.
        self.stay.take_if(|stay| !matches!(&front, Front::Pane(episode, _) if *episode == stay.episode));
        self.input(last_input);
        self.is_covered = front == Front::Covered;
        if let (Front::Pane(episode, ended_at), None) = (front, &self.stay) {
            let counts_from = ended_at.max(self.unlocked_at).max(self.uncovered_at);
            let is_users_doing = last_input > counts_from && now < last_input + RECENT;
            self.stay = Some(Stay { episode, since: now, input_at: is_users_doing.then_some(now) });
        }

        let settled = self.read.extract_if(.., |(_, at)| *at <= now && !self.is_covered);
        let mut seen: Vec<_> = settled.map(|(episode, _)| episode).collect();
        let stayed = self.stay.take_if(|stay| stay.input_at.is_some_and(|at| at + STAY <= now));
        seen.extend(stayed.map(|stay| stay.episode));
        seen.dedup();
        seen
    }
}
