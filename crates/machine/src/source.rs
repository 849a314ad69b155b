//! The sessions of all added machines, as one source.

mod report;

use std::collections::{BTreeMap, BTreeSet};

use status_model::{Line, News, Outage, SECOND, Settings, Time, Update};
use status_source::workers::{Task, lock};
use status_source::{Context, Explanation, Following, Mailbox, Source, clock};
use status_store::{FailureKind, Machine, Machines};
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use crate::cause::Cause;
use crate::link::{Event, Handle, Link, LinkCommand, Links};
use crate::protocol::Entry;
use crate::relay::{self, Listener};

/// How long a command waits for its machines.
const CONNECT_MS: i64 = 5 * SECOND;

#[derive(Clone, Copy, PartialEq)]
pub enum LinkOwner {
    /// Makes the links, and shares them.
    Helper,
    /// Uses the helper's links, and makes its own where there is no helper.
    Command,
}

enum Message {
    List(Machines),
    Event(String, Event),
    /// Of a link that we made, with the `asked_at` that it was made for.
    OwnEvent(String, Time, Event),
    Joined(mpsc::Sender<relay::Message>),
    NoHelper,
}

#[derive(Default)]
struct Known {
    /// By their keys there.
    entries: BTreeMap<String, Entry>,
    outage: Option<Outage>,
}

pub struct MachineSource {
    context: Context,
    owner: LinkOwner,
    mailbox: Mailbox<Message>,
    _list_reader: Following,
    list: Machines,
    has_list: bool,
    /// Those that the user has asked for while we ran. An earlier wish may be days old.
    asked_for: BTreeSet<String>,
    settings: watch::Sender<Settings>,
    /// Those that have been heard of, by name.
    known: BTreeMap<String, Known>,
    links: Links,
    running: BTreeMap<String, (Machine, Task)>,
    makes_own_links: bool,
    from_helper: Option<Task>,
    listener: Option<Listener>,
    commands: Vec<mpsc::Sender<relay::Message>>,
    epoch: Instant,
    /// When to stop waiting for the machines that have not been heard of.
    gives_up_at: Option<Time>,
}

impl MachineSource {
    pub fn new(context: &Context, owner: LinkOwner, links: Links) -> Self {
        let mailbox = Mailbox::new(&context.wake);
        Self {
            _list_reader: context.follow_stored(&mailbox, Message::List),
            context: context.clone(),
            owner,
            mailbox,
            list: Machines::default(),
            has_list: false,
            asked_for: BTreeSet::new(),
            settings: watch::Sender::default(),
            known: BTreeMap::new(),
            links,
            running: BTreeMap::new(),
            makes_own_links: owner == LinkOwner::Helper,
            from_helper: None,
            listener: None,
            commands: Vec::new(),
            epoch: Instant::now(),
            gives_up_at: None,
        }
    }

    fn take_list(&mut self, list: Machines) {
        let is_asked_for = |name: &&String| {
            let asked_at = |list: &Machines| list.machines.get(*name).map(|machine| machine.asked_at);
            self.has_list
                && (self.makes_own_links || self.from_helper.is_none())
                && asked_at(&list) != asked_at(&self.list)
        };
        self.asked_for = list.machines.keys().filter(is_asked_for).cloned().collect();
        self.has_list = true;
        self.list = list;
    }

    fn follow_list(&mut self, updates: &mut Vec<Update>) {
        let removed = self.known.keys().filter(|name| !self.list.machines.contains_key(*name));
        for name in removed.cloned().collect::<Vec<_>>() {
            self.receive(name, Event::Removed, updates);
        }
        self.running.retain(|name, (machine, _)| {
            self.list.machines.get(name).is_some_and(|listed| listed.asked_at == machine.asked_at)
        });
        lock(&self.links.0).retain(|name, _| self.running.contains_key(name));
        if self.list.machines.is_empty() {
            self.listener = None;
            return;
        }
        self.gives_up_at = Some(clock::now() + CONNECT_MS);

        let (paths, sender) = (self.context.paths.clone(), self.mailbox.sender());
        if !self.makes_own_links {
            let hear = async move {
                let _ =
                    relay::listen_to_helper(&paths, |(name, event)| sender.send(Message::Event(name, event)))
                        .await;
                sender.send(Message::NoHelper);
            };
            self.from_helper.get_or_insert_with(|| Task::spawn(hear));
            return;
        }
        if self.owner == LinkOwner::Helper && self.listener.is_none() {
            self.listener =
                Listener::start(&paths, move |command| sender.send(Message::Joined(command))).ok();
        }
        for (name, machine) in self.list.machines.clone() {
            if !self.running.contains_key(&name) {
                self.start_link(name, machine);
            }
        }
    }

    fn start_link(&mut self, name: String, machine: Machine) {
        let (sender, commands) = mpsc::unbounded_channel();
        lock(&self.links.0)
            .insert(name.clone(), Handle { commands: sender, is_ssh: machine.command.is_empty() });
        let link = Link {
            paths: self.context.paths.clone(),
            name: name.clone(),
            machine: machine.clone(),
            commands,
            settings: self.settings.subscribe(),
            epoch: self.epoch,
            is_asked_for: self.asked_for.remove(&name),
            needs_log_in: false,
        };
        let (sender, own_name, asked_at) = (self.mailbox.sender(), name.clone(), machine.asked_at);
        let task = Task::spawn(
            link.run(move |event| sender.send(Message::OwnEvent(own_name.clone(), asked_at, event))),
        );
        self.running.insert(name, (machine, task));
    }

    fn receive(&mut self, name: String, event: Event, updates: &mut Vec<Update>) {
        self.commands.retain(|command| command.try_send((name.clone(), event.clone())).is_ok());
        let mut known = self.known.remove(&name).unwrap_or_default();
        let is_removed = matches!(event, Event::Removed);
        let mut changed: Vec<String> = Vec::new();
        match event {
            Event::Changed(entry) => {
                changed.push(entry.row.key.clone());
                known.entries.insert(entry.row.key.clone(), *entry);
            }
            Event::Gone(key) => changed.extend(known.entries.remove(&key).map(|_| key)),
            Event::Lost(outage) => {
                changed.extend(known.entries.keys().cloned());
                known.outage = Some(outage);
            }
            Event::Removed => changed.extend(std::mem::take(&mut known.entries).into_keys()),
            Event::Connected(entries) => {
                changed.extend(std::mem::take(&mut known).entries.into_keys());
                known.entries = entries.into_iter().map(|entry| (entry.row.key.clone(), entry)).collect();
                changed.extend(known.entries.keys().cloned());
            }
        }
        for key in changed {
            let report = known.entries.get(&key).map(|entry| report::of(&name, entry, known.outage.as_ref()));
            let news = report.map_or(News::Ended, |report| News::Report(Box::new(report)));
            updates.push(Update { slot: format!("machine/{name}/{key}"), news });
        }
        if !is_removed {
            self.known.insert(name, known);
        }
    }

    fn welcome(&mut self, command: mpsc::Sender<relay::Message>) {
        for (name, known) in &self.known {
            let sessions = Event::Connected(known.entries.values().cloned().collect());
            for event in [sessions].into_iter().chain(known.outage.clone().map(Event::Lost)) {
                let _ = command.try_send((name.clone(), event));
            }
        }
        self.commands.push(command);
    }

    fn unheard(&self) -> impl Iterator<Item = &String> {
        self.list.machines.keys().filter(|name| !self.known.contains_key(*name))
    }
}

impl Source for MachineSource {
    fn updates(&mut self, now: Time) -> Vec<Update> {
        let mut updates = Vec::new();
        for message in self.mailbox.take() {
            match message {
                Message::List(list) => {
                    self.take_list(list);
                    self.follow_list(&mut updates);
                }
                Message::NoHelper => {
                    self.makes_own_links = true;
                    self.follow_list(&mut updates);
                }
                Message::OwnEvent(name, asked_at, _)
                    if self.running.get(&name).is_none_or(|(machine, _)| machine.asked_at != asked_at) => {}
                Message::Event(name, event) | Message::OwnEvent(name, _, event) => {
                    self.asked_for.remove(&name);
                    self.receive(name, event, &mut updates)
                }
                Message::Joined(command) => self.welcome(command),
            }
        }
        if let Some(at) = self.gives_up_at.take_if(|at| *at <= now) {
            for name in self.unheard().cloned().collect::<Vec<_>>() {
                let cause = Cause::new(FailureKind::Network, "it has not answered yet");
                let outage = cause.outage(&name, &self.list.machines[&name], at + -CONNECT_MS);
                self.receive(name, Event::Lost(outage), &mut updates);
            }
        }
        if self.gives_up_at.is_some() && self.unheard().next().is_none() {
            self.gives_up_at = None;
        }
        updates
    }

    fn due(&self) -> Option<Time> {
        self.gives_up_at
    }

    fn look_again(&mut self) {
        for handle in lock(&self.links.0).values() {
            let _ = handle.commands.send(LinkCommand::Refresh);
        }
    }

    fn configure(&mut self, settings: &Settings) {
        self.settings.send_replace(settings.clone());
    }

    fn explain(&self) -> Explanation {
        let mut explanation = Explanation::default();
        for (name, known) in &self.known {
            let link = known.outage.as_ref().map_or(Line::new("connected"), |outage| outage.cause.clone());
            explanation.general.push(("machine", format!("{name}: {link}")));
            for (key, entry) in &known.entries {
                let facts = vec![("machine", format!("{name}: {link}")), ("there", entry.why.to_string())];
                explanation.sessions.push((report::key(name, key), facts));
            }
        }
        explanation
    }

    fn outages(&self) -> Vec<Outage> {
        self.known.values().filter_map(|known| known.outage.clone()).collect()
    }

    fn is_connecting(&self) -> bool {
        self.owner == LinkOwner::Command && self.gives_up_at.is_some()
    }
}
