//! The rows that every interface shows, in panel order. Serialized, this is the JSON contract.

use serde::Serialize;

use crate::{Line, Project, SessionId, Verdict, names};

/// The version of the JSON format. Adding a field does not change it.
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    pub key: String,
    pub id: SessionId,
    pub agent: &'static str,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub name: Line,
    /// The project, and a number where several share it. Nothing in it comes from the conversation.
    pub discreet_name: Line,
    pub title: Option<Line>,
    pub cwd: String,
    pub pid: Option<u32>,
    #[serde(flatten)]
    pub place: Place,
    #[serde(skip)]
    pub project: Project,
}

/// Where a session is.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Place {
    /// The fields below as one English phrase.
    #[serde(rename = "place")]
    pub text: Option<Line>,
    /// `zellij`, `tmux`, `background`, `container`, `ssh`, or the name of a terminal or editor.
    pub host: Option<Line>,
    pub tab: Option<Line>,
    /// No terminal shows the session, and a jump opens one.
    pub detached: bool,
    pub reachable: bool,
}

impl Place {
    pub fn new(host: Option<&str>, tab: Option<&str>, detached: bool, reachable: bool) -> Self {
        let tab = tab.and_then(Line::visible);
        let text = host.map(|host| {
            let text = match (host, &tab) {
                ("tmux", Some(tab)) => format!("tmux window “{tab}”"),
                (_, Some(tab)) => format!("{host} tab “{tab}”"),
                ("background", None) => "background session".to_owned(),
                ("ssh", None) => "SSH".to_owned(),
                (_, None) => host.to_owned(),
            };
            Line::new(&if detached { format!("{text}, no terminal attached") } else { text })
        });
        Self { text, host: host.map(Line::new), tab, detached, reachable }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Board {
    version: u32,
    /// The N of `+N`: how many others are in the first session's state.
    pub others: u32,
    pub sessions: Vec<Row>,
}

impl Board {
    pub fn new(mut sessions: Vec<Row>) -> Self {
        sessions.sort_by(|a, b| {
            (a.verdict.state, a.verdict.since, &a.key).cmp(&(b.verdict.state, b.verdict.since, &b.key))
        });
        names::tell_apart(&mut sessions);
        names::number_projects(&mut sessions);
        let first = sessions.first().map(|row| row.verdict.state);
        let others = sessions.iter().skip(1).filter(|row| Some(row.verdict.state) == first).count();
        Self { version: VERSION, others: others as u32, sessions }
    }

    pub fn row(&self, key: &str) -> Option<&Row> {
        self.sessions.iter().find(|row| row.key == key)
    }

    /// The sessions that a user's word can mean: by key, else id, else name, else a prefix of the key.
    pub fn candidates(&self, word: &str) -> Vec<&Row> {
        let rules: [&dyn Fn(&Row) -> bool; 5] = [
            &|row| row.key == word,
            &|row| row.id.as_str() == word,
            &|row| *row.name == *word,
            &|row| *row.project.name == *word,
            &|row| !word.is_empty() && row.key.starts_with(word),
        ];
        let mut matches =
            rules.iter().map(|rule| self.sessions.iter().filter(|row| rule(row)).collect::<Vec<_>>());
        matches.find(|rows| !rows.is_empty()).unwrap_or_default()
    }
}
