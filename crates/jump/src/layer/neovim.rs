//! Neovim's terminal: finds the buffer by its job's pid, over the socket in `NVIM`. Only numbers go into an expression.

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use status_model::{Host, Line, Shown};
use status_process::Process;

use crate::command::{own_program, run, stdout_of};
use crate::pane::{Layer, Pane, Switched};
use crate::trail::Bookmark;
use crate::{Shortfall, Trail};

pub(super) struct Neovim;

struct Server {
    process: Process,
    address: String,
}

#[async_trait(?Send)]
impl Layer for Neovim {
    fn host(&self) -> Host {
        Host::Program(Line::new("Neovim"))
    }

    fn pane_name(&self) -> Option<&'static str> {
        Some("Neovim buffer")
    }

    fn is_server(&self, process: &Process) -> bool {
        process.name == "nvim"
    }

    /// The editor's screen is drawn by its parent, or by itself before Neovim 0.9.
    async fn attached_clients(&self, pane: &Pane) -> Result<Vec<Process>> {
        let parent = Process::find(pane.server.parent).filter(|parent| self.is_server(parent));
        Ok(vec![parent.unwrap_or_else(|| pane.server.clone())])
    }

    async fn clients_showing(&self, panes: &[Pane]) -> Result<Vec<Vec<(Process, Shown)>>> {
        let job = Server::of(&panes[0])?.number("get(b:, 'terminal_job_pid', 0)").await?;
        let client = self.attached_clients(&panes[0]).await?.remove(0);
        Ok(panes.iter().map(|pane| vec![(client.clone(), (pane.processes[0].pid == job).into())]).collect())
    }

    async fn switch(&self, pane: &Pane, trail: &Trail) -> Result<Switched> {
        let server = Server::of(pane)?;
        let pid = pane.processes[0].pid;
        trail.note(&pane.server, pane.server.pid, (&server.address, server.number("bufnr()").await?), &[]);
        let has_the_job = format!("getbufvar(v:val, 'terminal_job_pid', 0) == {pid}");
        let buffer =
            server.number(&format!("get(filter(nvim_list_bufs(), \"{has_the_job}\"), 0, 0)")).await?;
        let missed = (buffer == 0 || server.show(buffer).await.is_err()).then_some(Shortfall::NoPane);
        Ok(Switched::Attached { clients: self.attached_clients(pane).await?, missed })
    }

    async fn restore(&self, server: &Process, bookmark: Bookmark) -> Result<()> {
        let (address, buffer) = serde_json::from_value(bookmark)?;
        Server { process: server.clone(), address }.show(buffer).await
    }
}

impl Server {
    fn of(pane: &Pane) -> Result<Self> {
        Ok(Self {
            process: pane.server.clone(),
            address: pane.trusted_variable("NVIM").context("it has no NVIM")?,
        })
    }

    async fn number(&self, expression: &str) -> Result<u32> {
        let mut nvim = own_program(&self.process, &["HOME", "XDG_RUNTIME_DIR", "VIMRUNTIME"])?;
        nvim.args(["--clean", "--headless", "--server", &self.address, "--remote-expr", expression]);
        Ok(stdout_of(run(&mut nvim).await?)?.trim().parse()?)
    }

    /// Goes to a window that shows the buffer, or else shows it in this one. In a terminal, the keys then go to its job.
    async fn show(&self, buffer: u32) -> Result<()> {
        let go =
            format!("win_gotoid(get(win_findbuf({buffer}), 0, 0)) ? '' : execute('hide buffer {buffer}')");
        let mode = "execute(&buftype ==# 'terminal' ? 'startinsert' : 'stopinsert')";
        ensure!(
            self.number(&format!("[{go}, {mode}, bufnr()][2]")).await? == buffer,
            "Neovim stayed in another buffer"
        );
        Ok(())
    }
}
