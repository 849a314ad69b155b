//! Follows the stored files that bear on the board, and the faults that they and the set-up have.

use std::path::PathBuf;

use status_model::{Ages, Composer, Digest, Finding, Roster, Settings};
use status_source::{Changes, Context, Following, Mailbox, Reader, Reading};
use status_store::{Dismissals, Outbox, Paths, Seen, Snoozes, Stored};

use super::SetUpCheck;
use super::roll_call::RollCall;

enum Contents {
    Settings(Settings),
    Dismissals(Dismissals),
    Seen(Seen),
    Snoozes(Snoozes),
    Outbox(Outbox),
    Ages(Ages),
    Roster(Roster),
    Unreadable(Vec<Finding>),
    SetUp(Vec<Finding>),
}

pub(crate) struct StoredFiles {
    pub ignores_settings: bool,
    pub machine: Digest,
    set_up: Vec<Finding>,
    unreadable: Vec<Finding>,
    mailbox: Mailbox<Contents>,
    _readers: Vec<Following>,
}

impl StoredFiles {
    pub fn new(context: &Context, check: Option<SetUpCheck>) -> Self {
        let mailbox = Mailbox::new(&context.wake);
        let mut readers = vec![
            context.follow_stored(&mailbox, Contents::Settings),
            context.follow_stored(&mailbox, Contents::Dismissals),
            context.follow_stored(&mailbox, Contents::Seen),
            context.follow_stored(&mailbox, Contents::Snoozes),
            context.follow_stored(&mailbox, Contents::Outbox),
            context.follow_stored(&mailbox, Contents::Ages),
            context.follow_stored(&mailbox, Contents::Roster),
            context.follow(UnreadableFiles(context.paths.clone()), &mailbox, Contents::Unreadable),
        ];
        readers.extend(check.map(|check| context.follow(check(&context.paths), &mailbox, Contents::SetUp)));
        // This fault stands until the folder has been read, which on a disk that hangs is never.
        let message = format!("{} does not answer", context.paths.kept().display());
        let unreadable =
            vec![Finding::fault("files", "file-unreadable", message, "Check the disk that it is on")];
        let machine = Digest::of(status_process::machine_name());
        Self { ignores_settings: false, machine, set_up: Vec::new(), unreadable, mailbox, _readers: readers }
    }

    /// Until the settings have been read, they are those for a file that cannot be.
    pub fn begin(&self, composer: &mut Composer) {
        let mut safe = Settings::default();
        safe.fail_safe();
        composer.set_settings(safe);
    }

    pub fn faults(&self) -> Vec<Finding> {
        [&self.set_up[..], &self.unreadable].concat()
    }

    /// Says whether the settings have changed.
    pub fn deliver(&mut self, composer: &mut Composer, roll_call: &mut RollCall) -> bool {
        let before = composer.settings().clone();
        for contents in self.mailbox.take() {
            match contents {
                Contents::Settings(_) if self.ignores_settings => {}
                Contents::Settings(settings) => composer.set_settings(settings),
                Contents::Dismissals(file) => composer.change_marks(|marks| marks.dismissals = file.0),
                Contents::Seen(file) => composer.change_marks(|marks| marks.seen = file.0),
                Contents::Snoozes(file) => composer.change_marks(|marks| marks.snoozes = file.0),
                Contents::Outbox(file) => composer.change_marks(|marks| marks.unsent = file.sessions),
                Contents::Ages(ages) => composer.set_ages(ages),
                Contents::Roster(mut file) => {
                    roll_call.load_once(file.machines.remove(&self.machine).unwrap_or_default())
                }
                Contents::Unreadable(faults) => self.unreadable = faults,
                Contents::SetUp(faults) => self.set_up = faults,
            }
        }
        *composer.settings() != before
    }
}

struct UnreadableFiles(Paths);

impl Reader for UnreadableFiles {
    type Output = Vec<Finding>;

    fn paths(&self) -> Vec<PathBuf> {
        vec![self.0.kept()]
    }

    fn read(&mut self, _: &Changes) -> Reading<Vec<Finding>> {
        // A shortage of descriptors says nothing about the files.
        if std::fs::read_dir(self.0.kept()).is_err_and(|error| status_source::is_transient(&error)) {
            return Reading { output: None, retry: true };
        }
        Reading::of(Some(status_store::unreadable_files(&self.0)))
    }
}
