//! From what the sources report to the board that every interface shows.
//!
//! Nothing here does I/O, reads a clock or knows any one agent. The [`Composer`] takes each [`Report`],
//! ages it, holds back blips, works out its attention, and names and orders the rows.

mod ageing;
mod attention;
mod board;
mod composer;
mod cut_off;
mod digest;
mod finding;
mod icon;
mod line;
mod marks;
mod names;
mod outage;
mod place;
mod project;
mod report;
mod roster;
mod routes;
mod row;
mod runs;
mod session_id;
mod settings;
mod settle;
mod state;
mod stored_marks;
mod time;
mod verdict;
pub mod wire;

pub use board::{Board, Episode, Session};
pub use composer::Composer;
pub use cut_off::CutOff;
pub use digest::Digest;
pub use finding::{Finding, Level};
pub use icon::{Colour, Icon};
pub use line::Line;
pub use marks::{Action, EpisodeMarks, Marking, Unsent};
pub use outage::{Counts, Echo, Outage};
pub use place::{Host, Place};
pub use project::Project;
pub use report::{Attach, News, ProcessId, Quit, Remote, Report, Resume, Shown, Starter, Target, Update};
pub use roster::{Had, Launch, Roster, RosterEntries, RosterEntry, roster_key};
pub use row::Row;
pub use session_id::SessionId;
pub use settings::Settings;
pub use settle::{Ages, SETTLE_MS, StoredAge};
pub use state::{Attention, Confidence, Reason, State, Stop, ToolKind, Witness};
pub use stored_marks::{AllMarks, Mark, Marks};
pub use time::{HOUR, MINUTE, SECOND, Time};
pub use verdict::{Need, Verdict};
pub use wire::Headline;
