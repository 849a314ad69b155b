//! The file that the hook keeps for a session: one entry for each process that has it open.

use serde::{Deserialize, Serialize};

use status_model::{Digest, Line, SessionId, Time};
use status_process::Owner;

use super::{Event, Hooks};

/// The most processes that one record lists. The one that has been silent longest makes way.
const MAX_ENTRIES: usize = 8;

/// When a hook began, by the boot clock, which nobody can set back. Payloads carry no time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub boot: String,
    pub nanos: u64,
}

/// Where the session runs, as its hook sees it. A sandbox can write any of this, about any process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// The folder that the session started in.
    pub cwd: Option<String>,
    pub transcript: Option<String>,
    pub entrypoint: Option<Line>,
    pub unattended: bool,
    pub custom_title: Option<Line>,
}

impl Context {
    fn updated_by(&self, new: &Self) -> Self {
        Self {
            cwd: self.cwd.clone().or_else(|| new.cwd.clone()),
            transcript: new.transcript.clone().or_else(|| self.transcript.clone()),
            custom_title: new.custom_title.clone().or_else(|| self.custom_title.clone()),
            ..new.clone()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// This is `None` where the hook could not tell which process called it.
    pub owner: Option<Owner>,
    pub stamp: Stamp,
    pub context: Context,
    pub hooks: Hooks,
    /// The machine that wrote it, where a home folder is shared. The first release left this out.
    #[serde(default)]
    pub machine: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: SessionId,
    pub entries: Vec<Entry>,
}

impl status_store::file::Format for Record {
    const VERSION: u32 = 1;
}

impl Record {
    pub fn new(id: SessionId) -> Self {
        Self { id, entries: Vec::new() }
    }

    /// Folds an event into its process's entry, and says whether the record changed.
    pub fn add_event(
        &mut self,
        owner: Option<&Owner>,
        context: &Context,
        event: &Event,
        stamp: &Stamp,
        at: Time,
    ) -> bool {
        let Some(entry) = self.entries.iter_mut().find(|entry| entry.owner.as_ref() == owner) else {
            if self.entries.len() >= MAX_ENTRIES {
                self.entries.sort_by_key(|entry| std::cmp::Reverse(entry.hooks.changed_at));
                self.entries.truncate(MAX_ENTRIES - 1);
            }
            let hooks = Hooks::new(at);
            let hooks = hooks.after(event, at).unwrap_or(hooks);
            self.entries.push(Entry {
                owner: owner.cloned(),
                stamp: stamp.clone(),
                context: context.clone(),
                hooks,
                machine: None,
            });
            return true;
        };

        let late = stamp.boot == entry.stamp.boot && stamp.nanos < entry.stamp.nanos;
        if late && !entry.hooks.awaits(event) {
            return false;
        }
        let context = entry.context.updated_by(context);
        match entry.hooks.after(event, at) {
            Some(hooks) => entry.hooks = hooks,
            None if context == entry.context => return false,
            None => {}
        }
        entry.context = context;
        if !late {
            entry.stamp = stamp.clone();
        }
        true
    }
}
