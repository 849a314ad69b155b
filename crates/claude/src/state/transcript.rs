//! What the end of a session's transcript says. It details the other witnesses and fills their gaps.

use status_model::{Line, Time};

use super::hooks::push_bounded;
use super::{Ask, Ending};

/// One transcript record, reduced to its bearing on the state.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// A message that begins a turn.
    Submitted {
        scheduled: bool,
    },
    /// The main thread is calling the API, so none of its prompts is open.
    Request,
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
    /// With its last line.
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
    pub wakeup: bool,
    pub subagents: bool,
    /// Of the last reply. It is held in memory alone.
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
        match note {
            Note::CustomTitle(title) => return self.custom_title = Some(title),
            Note::GeneratedTitle(title) => return self.generated_title = Some(title),
            Note::CommandOver => return self.command_over_at = at,
            Note::Submitted { scheduled } => {
                // Nothing but the titles carries over, so reading from here gives what reading it all does.
                let (custom_title, generated_title) = (self.custom_title.take(), self.generated_title.take());
                *self = Self { scheduled, custom_title, generated_title, ..Self::default() };
                self.turn_began = Some(at);
                self.unblock(Progress::Working, at);
            }
            Note::Request => {
                self.logs_requests = true;
                self.unblock(Progress::Working, at);
            }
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
        (self.progress, self.at) = (progress, at);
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
