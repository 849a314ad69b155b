//! When a link may connect. It must cost the user nothing: no machine started, no browser opened, and no
//! refused log-in repeated. What holds it back is stored with the machine, so it binds every process of ours.

use status_source::{clock, workers};
use status_store::{FailedTry, FailureKind, Machine, Machines, Stored};

use super::connection::Connection;
use super::{AskedTry, Link};
use crate::cause::Cause;
use crate::logins;
use crate::protocol::Entry;
use crate::transport::Means;

type Opened = Result<(Connection, Vec<Entry>), Cause>;

impl Link {
    pub(super) async fn connect(&mut self) -> Opened {
        self.machine = self.stored_machine().await;
        if self.machine.is_imported {
            return Err(Cause::imported());
        }
        if let Some(refusal) = self.machine.failed_try.clone().map(Cause::from).filter(Cause::is_refusal) {
            return Err(refusal);
        }

        let is_asked_for = std::mem::take(&mut self.is_asked_for) && self.machine.failed_try.is_none();
        if is_asked_for {
            let opened = self.open(true).await;
            let failure = opened.as_ref().err().map(|cause| cause.to_failed_try(clock::now()));
            let made = AskedTry { asked_at: self.machine.asked_at, failure };
            self.links.asked_tries.send_modify(|tries| drop(tries.insert(self.name.clone(), made)));
            return opened;
        }
        if self.machine.always {
            return self.open(true).await;
        }
        if !self.needs_log_in {
            match self.open(false).await {
                Err(cause) if cause.kind == FailureKind::Waiting => self.needs_log_in = true,
                opened => return opened,
            }
        }
        if self.has_log_in().await {
            let opened = self.open(true).await;
            if !opened.as_ref().is_err_and(Cause::may_pass) {
                return opened;
            }
        }
        Err(Cause::waiting(self.machine.failed_try.as_ref()))
    }

    async fn open(&mut self, may_run_any_proxy: bool) -> Opened {
        let settings = self.settings.borrow().clone();
        let means = Means { may_run_any_proxy, ssh_agent: self.links.ssh_agents.choose().await };
        let opened = Connection::open(&self.paths, &self.name, &self.machine, &settings, means).await;
        match &opened {
            Err(cause) if cause.is_refusal() || self.needs_log_in => {
                self.store(Some(cause.to_failed_try(clock::now()))).await
            }
            Ok(_) if self.machine.failed_try.is_some() => self.store(None).await,
            _ => {}
        }
        opened
    }

    /// After a try through a proxy has failed, only a later log-in shows that the proxy works again.
    async fn has_log_in(&self) -> bool {
        let (name, command) = (self.name.clone(), self.machine.command.clone());
        let failed_at = self.machine.failed_try.as_ref().map(|failed| failed.at);
        let latest = workers::run(move || logins::latest_to(&name, &command)).await;
        latest > failed_at
    }

    /// Another process may have met a refusal since this link began.
    async fn stored_machine(&self) -> Machine {
        let (paths, name) = (self.paths.clone(), self.name.clone());
        let stored = workers::run(move || Machines::read(&paths).ok()?.machines.remove(&name)).await;
        stored
            .filter(|stored| stored.asked_at == self.machine.asked_at)
            .unwrap_or_else(|| self.machine.clone())
    }

    /// Nothing is stored if the user has asked again meanwhile.
    async fn store(&mut self, failed_try: Option<FailedTry>) {
        self.machine.failed_try.clone_from(&failed_try);
        let (paths, name, asked_at) = (self.paths.clone(), self.name.clone(), self.machine.asked_at);
        let store = move |list: &mut Machines| {
            if let Some(machine) = list.machines.get_mut(&name).filter(|machine| machine.asked_at == asked_at)
            {
                machine.failed_try.clone_from(&failed_try);
            }
        };
        if let Err(error) = workers::run(move || Machines::edit(&paths, store)).await {
            tracing::warn!("{error:#}");
        }
    }
}
