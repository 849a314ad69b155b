//! What the end of a session's transcript says. It details the other witnesses and fills their gaps.

use status_model::{Line, MINUTE, Time};

use super::hooks::push_bounded;
use super::{Ask, Ending};

/// Records are seldom out of order by more than a second. One that is this far behind shows a clock set back.
const CLOCK_SET_BACK: i64 = MINUTE / 2;
/// The pause before a retry is shorter. A request that takes this long to be repeated got no answer.
const NO_ANSWER: i64 = 2 * MINUTE;

/// One transcript record, reduced to its bearing on the state.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// A message that begins a turn.
    Submitted {
        scheduled: bool,
    },
    /// The main thread is calling the API, so none of its prompts is open.
    Request,
    /// A request has failed and will be repeated. Only older versions note this, with the cause.
    RequestFailed(Option<Line>),
    /// The model's safeguards stopped the reply. Unless a request follows, the turn is paused at a dialog.
    Refused,
    TeammateStarted,
    /// Part of a reply that is not its end.
    Working,
    /// `ask` is what the call would want, if it turned out to need the user.
    Call {
        id: Line,
        ask: Option<Ask>,
    },
    /// A call was approved, declined or has returned.
    CallAnswered(Line),
    /// The model set or cancelled its own wake-up.
    Wakeup(bool),
    /// A reply is noted with its last line.
    Reply(Option<Line>),
    /// A Stop hook told the model to go on.
    StopRefused,
    StopHooksRan,
    /// Closes a turn, however that ended.
    TurnOver {
        subagents: bool,
    },
    Ended(Ending),
    /// One of the user's slash commands has ended.
    CommandOver,
    CustomTitle(Line),
    GeneratedTitle(Line),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Progress {
    #[default]
    Empty,
    Working,
    /// The model is done, but a Stop hook may yet continue the turn.
    Replied,
    Ended(Ending),
}

/// A request that has been sent again.
#[derive(Clone, Debug, PartialEq)]
pub struct Retry {
    /// The first try is attempt 1.
    pub attempt: u32,
    pub cause: Line,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    pub progress: Progress,
    /// When `progress` was last confirmed.
    pub at: Time,
    /// The time of the last note that bears on the turn.
    pub written_at: Time,
    pub turn_began: Option<Time>,
    /// When the main thread was last known to have no prompt open.
    pub unblocked_at: Time,
    pub command_over_at: Time,
    /// This version notes each request, and so can be relied on to note that the Stop hooks ran.
    pub logs_requests: bool,
    pub scheduled: bool,
    /// In a scheduled turn, this is when the last turn that the user began had its reply.
    pub earlier_reply: Option<Time>,
    pub wakeup: bool,
    pub subagents: bool,
    pub has_started_teammate: bool,
    pub is_refused: bool,
    pub retry: Option<Retry>,
    /// When the request that has no answer yet was last sent.
    requested_at: Option<Time>,
    /// This is the last line of the last reply. It is held in memory alone.
    pub last_line: Option<Line>,
    pub custom_title: Option<Line>,
    pub generated_title: Option<Line>,
    calls: Vec<(Line, Option<Ask>, Time)>,
    answered: Vec<(Line, Time)>,
    stop_refused: bool,
}

impl Transcript {
    /// Takes notes in the file's order, which holds even where their times do not.
    pub fn read(&mut self, note: Note, at: Time) {
        if at + CLOCK_SET_BACK < self.written_at
            && !matches!(note, Note::CustomTitle(_) | Note::GeneratedTitle(_))
        {
            self.unblocked_at = self.unblocked_at.min(at);
            self.command_over_at = self.command_over_at.min(at);
        }
        match note {
            Note::CustomTitle(title) => return self.custom_title = Some(title),
            Note::GeneratedTitle(title) => return self.generated_title = Some(title),
            Note::CommandOver => return self.command_over_at = at,
            Note::Submitted { scheduled } => {
                // Nothing but the titles carries over into the user's turn, so reading can begin there.
                let has_replied =
                    matches!(self.progress, Progress::Replied | Progress::Ended(Ending::Finished));
                let earlier_reply =
                    if self.scheduled { self.earlier_reply } else { has_replied.then_some(self.at) };
                let earlier_reply = earlier_reply.filter(|_| scheduled);
                let (custom_title, generated_title) = (self.custom_title.take(), self.generated_title.take());
                *self = Self { scheduled, earlier_reply, custom_title, generated_title, ..Self::default() };
                self.turn_began = Some(at);
                self.unblock(Progress::Working, at);
            }
            // A retry is no progress.
            Note::Request if self.requested_at.is_some() => {
                let waited = at - self.requested_at.replace(at).unwrap_or(at);
                return self.note_retry(Line::new(if waited >= NO_ANSWER {
                    "no answer"
                } else {
                    "the request failed"
                }));
            }
            Note::RequestFailed(_) if self.logs_requests => return,
            Note::RequestFailed(cause) => {
                return self.note_retry(cause.unwrap_or_else(|| Line::new("the request failed")));
            }
            Note::Request => {
                self.logs_requests = true;
                self.unblock(Progress::Working, at);
                self.requested_at = Some(at);
            }
            Note::Refused => {
                self.advance(Progress::Working, at);
                self.is_refused = true;
            }
            Note::TeammateStarted => self.has_started_teammate = true,
            Note::Working => self.advance(Progress::Working, at),
            Note::Call { id, ask } => {
                push_bounded(&mut self.calls, (id, ask, at));
                self.advance(Progress::Working, at);
            }
            Note::CallAnswered(id) => {
                self.calls.retain(|(call, ..)| *call != id);
                push_bounded(&mut self.answered, (id, at));
            }
            Note::Wakeup(pending) => self.wakeup = pending,
            Note::Reply(last_line) => {
                self.last_line = last_line;
                self.advance(Progress::Replied, at);
            }
            Note::StopRefused => {
                self.stop_refused = true;
                self.advance(Progress::Working, at);
            }
            Note::StopHooksRan => {
                if !self.stop_refused {
                    self.close(at);
                }
                self.stop_refused = false;
            }
            Note::TurnOver { subagents } => {
                self.subagents = subagents;
                self.close(at);
            }
            Note::Ended(ending) => self.unblock(Progress::Ended(ending), at),
        }
        self.written_at = at;
    }

    /// The calls of the last reply that have been neither approved nor declined.
    pub fn open_calls(&self) -> impl Iterator<Item = (Option<&Ask>, Time)> {
        self.calls.iter().map(|(_, ask, at)| (ask.as_ref(), *at))
    }

    pub fn answered_at(&self, call: &Line) -> Option<Time> {
        self.answered.iter().find(|(id, _)| id == call).map(|(_, at)| *at)
    }

    fn advance(&mut self, progress: Progress, at: Time) {
        self.progress = progress;
        self.at = at;
        self.is_refused = false;
        self.retry = None;
        self.requested_at = None;
    }

    fn note_retry(&mut self, cause: Line) {
        let attempt = self.retry.as_ref().map_or(1, |retry| retry.attempt).saturating_add(1);
        self.retry = Some(Retry { attempt, cause });
    }

    fn unblock(&mut self, progress: Progress, at: Time) {
        self.calls.clear();
        self.unblocked_at = at;
        self.advance(progress, at);
    }

    fn close(&mut self, at: Time) {
        if !matches!(self.progress, Progress::Ended(_)) {
            self.unblock(Progress::Ended(Ending::Finished), at);
        }
    }
}
