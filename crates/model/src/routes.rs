//! One session can be reported by several routes: by two names for one machine, or from inside and outside
//! a container. Only one of them gives it a row.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Report, SessionId};

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Route {
    Local,
    Machine,
    IntoContainer,
    /// The link of this route is lost.
    Unknown,
}

#[derive(Default)]
pub(crate) struct Routes(BTreeMap<(SessionId, u64), BTreeSet<(Route, String)>>);

fn route_of(report: &Report) -> Route {
    match &report.remote {
        Some(_) if report.verdict.reason == Some(crate::Reason::Unknown) => Route::Unknown,
        Some(_) => Route::Machine,
        None if report.is_in_container => Route::IntoContainer,
        None => Route::Local,
    }
}

impl Routes {
    /// Notes that a slot's report has changed. Returns the slots that this bears on.
    pub fn replace(&mut self, slot: &str, old: Option<&Report>, new: Option<&Report>) -> Vec<String> {
        let mut affected = Vec::new();
        for (report, is_new) in [(old, false), (new, true)] {
            let Some((report, identity)) = report.zip(report.and_then(Report::identity)) else { continue };
            let routes = self.0.entry(identity.clone()).or_default();
            let route = (route_of(report), slot.to_owned());
            if is_new {
                routes.insert(route);
            } else {
                routes.remove(&route);
            }
            affected.extend(routes.iter().map(|(_, slot)| slot.clone()));
            if routes.is_empty() {
                self.0.remove(&identity);
            }
        }
        affected
    }

    pub fn is_best(&self, slot: &str, report: &Report) -> bool {
        let best = report.identity().and_then(|identity| self.0.get(&identity)?.first());
        // Two processes here can resume one session within the same clock tick.
        best.is_none_or(|(route, best)| best == slot || *route == route_of(report) && report.remote.is_none())
    }
}
