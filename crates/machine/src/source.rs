//! The sessions of all added machines, as one source.

mod missed;
mod report;

use std::collections::{BTreeMap, BTreeSet};

use status_model::{Counts, Echo, Line, News, Outage, SECOND, Settings, Time, Update};
use status_process::Environment;
use status_source::workers::{Task, lock};
use status_source::{Context, Explanation, Following, Mailbox, Source, clock};
use status_store::{FailureKind, Heard, Machine, Machines, Outbox};
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use crate::cause::Cause;
use crate::link::{Event, Link, LinkCommand, Links};
use crate::outbox::send_marks_by;
use crate::protocol::{Entry, key_here};
use missed::Missed;

/// How long a command waits for its machines.
const CONNECT_MS: i64 = 5 * SECOND;

enum Message {
    List(Machines),
    Heard(Heard),
    Outbox(Outbox),
    /// An event comes with its machine's name, and the `asked_at` that its link was made for.
    Event(String, Time, Event),
}

#[derive(Default)]
struct Known {
    /// The entries are keyed by their keys on that machine.
    entries: BTreeMap<String, Entry>,
    outage: Option<Outage>,
    is_crowded: bool,
}

pub struct MachineSource {
    context: Context,
    mailbox: Mailbox<Message>,
    _readers: [Following; 3],
    list: Machines,
    has_list: bool,
    /// The user has asked for these machines while we ran. An earlier wish may be days old.
    asked_for: BTreeSet<String>,
    settings: watch::Sender<Settings>,
    /// These are the machines that have been heard of, by name.
    known: BTreeMap<String, Known>,
    missed: Missed,
    outages: Vec<Outage>,
    has_marks_to_send: bool,
    sending_marks: Vec<Task>,
    links: Links,
    running: BTreeMap<String, (Machine, Task)>,
    are_links_wanted: bool,
    /// The links that run may no longer be those that should.
    must_follow_list: bool,
    epoch: Instant,
    /// When to stop waiting for the machines that have not been heard of.
    gives_up_at: Option<Time>,
}

impl MachineSource {
    pub fn new(context: &Context, links: Links) -> Self {
        let mailbox = Mailbox::new(&context.wake);
        Self {
            _readers: [
                context.follow_stored(&mailbox, Message::List),
                context.follow_stored(&mailbox, Message::Heard),
                context.follow_stored(&mailbox, Message::Outbox),
            ],
            context: context.clone(),
            mailbox,
            list: Machines::default(),
            has_list: false,
            asked_for: BTreeSet::new(),
            settings: watch::Sender::default(),
            known: BTreeMap::new(),
            missed: Missed::default(),
            outages: Vec::new(),
            has_marks_to_send: false,
            sending_marks: Vec::new(),
            links,
            running: BTreeMap::new(),
            are_links_wanted: false,
            must_follow_list: false,
            epoch: Instant::now(),
            gives_up_at: None,
        }
    }

    fn take_list(&mut self, list: Machines) {
        let is_asked_for = |name: &&String| {
            let asked_at = |list: &Machines| list.machines.get(*name).map(|machine| machine.asked_at);
            self.has_list && self.are_links_wanted && asked_at(&list) != asked_at(&self.list)
        };
        self.asked_for = list.machines.keys().filter(is_asked_for).cloned().collect();
        self.has_list = true;
        self.list = list;
    }

    /// Returns the machines that should have a link now.
    fn wanted(&self) -> impl Iterator<Item = (&String, &Machine)> {
        self.list.machines.iter().filter(|_| self.are_links_wanted)
    }

    fn follow_list(&mut self, updates: &mut Vec<Update>) {
        let wanted: BTreeMap<_, _> =
            self.wanted().map(|(name, machine)| (name.clone(), machine.clone())).collect();
        let removed = self.known.keys().filter(|name| !wanted.contains_key(*name));
        for name in removed.cloned().collect::<Vec<_>>() {
            self.receive(name, Event::Removed, updates);
        }
        self.running.retain(|name, (machine, _)| {
            wanted.get(name).is_some_and(|listed| listed.asked_at == machine.asked_at)
        });
        lock(&self.links.handles).retain(|name, _| self.running.contains_key(name));
        for (name, machine) in wanted {
            if !self.running.contains_key(&name) {
                self.gives_up_at = Some(clock::now() + CONNECT_MS);
                self.start_link(name, machine);
            }
        }
    }

    fn start_link(&mut self, name: String, machine: Machine) {
        let (sender, commands) = mpsc::unbounded_channel();
        lock(&self.links.handles).insert(name.clone(), sender);
        let link = Link {
            paths: self.context.paths.clone(),
            links: self.links.clone(),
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
            link.run(move |event| sender.send(Message::Event(own_name.clone(), asked_at, event))),
        );
        self.running.insert(name, (machine, task));
    }

    fn receive(&mut self, name: String, event: Event, updates: &mut Vec<Update>) {
        let mut known = self.known.remove(&name).unwrap_or_default();
        let is_removed = matches!(event, Event::Removed);
        let changes_the_routes = matches!(event, Event::Connected(_) | Event::Lost(_));
        let mut changed: Vec<String> = Vec::new();
        match event {
            Event::Changed(entry) => {
                changed.push(entry.row.key.clone());
                known.entries.insert(entry.row.key.clone(), *entry);
            }
            Event::Gone(key) => changed.extend(known.entries.remove(&key).map(|_| key)),
            Event::Crowded(is_crowded) => known.is_crowded = is_crowded,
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
        let is_ssh = self.list.machines.get(&name).is_some_and(|machine| machine.command.is_empty());
        for key in changed {
            let report =
                known.entries.get(&key).map(|entry| report::of(&name, is_ssh, entry, known.outage.as_ref()));
            let news = report.map_or(News::Ended, |report| News::Report(Box::new(report)));
            updates.push(Update { slot: format!("machine/{name}/{key}"), news });
        }
        if !is_removed {
            self.known.insert(name, known);
        }
        if changes_the_routes {
            self.start_sending_marks();
        }
    }

    fn start_sending_marks(&mut self) {
        let send = |(name, known): (&String, &Known)| {
            let other_route = known.entries.values().find_map(|entry| self.route_to(entry));
            let route = other_route.filter(|_| known.outage.is_some()).unwrap_or(name).clone();
            let (paths, links, name) = (self.context.paths.clone(), self.links.clone(), name.clone());
            Task::spawn(async move { send_marks_by(&route, &paths, &links, &name).await })
        };
        self.sending_marks = self.known.iter().filter(|_| self.has_marks_to_send).map(send).collect();
    }

    fn not_yet_heard(&self, name: &str, gives_up_at: Time) -> Outage {
        let cause = Cause::new(FailureKind::Network, "it has not answered yet");
        cause.outage(name, &self.list.machines[name], gives_up_at + -CONNECT_MS)
    }

    /// A machine that is connected and has this session. One server may have been added under two names.
    fn route_to(&self, entry: &Entry) -> Option<&String> {
        let has_it =
            |known: &Known| known.entries.get(&entry.row.key).is_some_and(|other| other.start == entry.start);
        self.known.iter().find(|(_, known)| known.outage.is_none() && has_it(known)).map(|(name, _)| name)
    }

    fn assess_outages(&mut self, now: Time) {
        let mut outages = Vec::new();
        for known in self.known.values() {
            let Some(outage) = &known.outage else { continue };
            let lost = known.entries.values().filter(|entry| self.route_to(entry).is_none());
            let rows: Vec<_> = lost.map(|entry| &entry.row).collect();
            let counts = (!known.entries.is_empty()).then(|| Counts::of(rows.iter().copied()));
            outages.push((Outage { echo: Echo::of(rows), ..outage.clone() }, counts));
        }
        // What a machine had before a restart is missed from the first moment.
        for name in self.unheard().filter(|name| self.missed.had_anything(name)) {
            outages.extend(self.gives_up_at.map(|at| (self.not_yet_heard(name, at), None)));
        }
        self.outages = self.missed.assess(outages, now);
    }

    fn unheard(&self) -> impl Iterator<Item = &String> {
        self.wanted().map(|(name, _)| name).filter(|name| !self.known.contains_key(*name))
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
                Message::Heard(heard) => self.missed.heard = heard,
                Message::Outbox(outbox) => {
                    self.has_marks_to_send = !outbox.sessions.is_empty();
                    self.start_sending_marks();
                }
                Message::Event(name, asked_at, event) => {
                    if self.running.get(&name).is_some_and(|(machine, _)| machine.asked_at == asked_at) {
                        self.receive(name, event, &mut updates);
                    }
                }
            }
        }
        if std::mem::take(&mut self.must_follow_list) {
            self.follow_list(&mut updates);
        }
        if let Some(at) = self.gives_up_at.take_if(|at| *at <= now) {
            for name in self.unheard().cloned().collect::<Vec<_>>() {
                let outage = self.not_yet_heard(&name, at);
                self.receive(name, Event::Lost(outage), &mut updates);
            }
        }
        if self.gives_up_at.is_some() && self.unheard().next().is_none() {
            self.gives_up_at = None;
        }
        self.assess_outages(now);
        updates
    }

    fn due(&self) -> Option<Time> {
        self.gives_up_at.into_iter().chain(self.missed.due).min()
    }

    fn look_again(&mut self) {
        for commands in lock(&self.links.handles).values() {
            // A link that has ended for good takes no command.
            let _ = commands.send(LinkCommand::Refresh);
        }
    }

    fn learn_from(&mut self, caller: &Environment) {
        self.links.ssh_agents.learn_from(caller);
    }

    fn set_links_wanted(&mut self, are_wanted: bool) {
        self.must_follow_list |= std::mem::replace(&mut self.are_links_wanted, are_wanted) != are_wanted;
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
                explanation.sessions.push((key_here(name, key), facts));
            }
        }
        explanation
    }

    fn outages(&self) -> Vec<Outage> {
        self.outages.clone()
    }

    fn crowded(&self) -> Vec<Line> {
        self.known.iter().filter(|(_, known)| known.is_crowded).map(|(name, _)| Line::new(name)).collect()
    }

    fn is_connecting(&self) -> bool {
        self.gives_up_at.is_some()
    }
}
