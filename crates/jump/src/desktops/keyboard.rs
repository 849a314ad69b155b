//! Keeps the keyboard from every window, by a surface that nobody can see, as a launcher's would.

use std::fs::File;
use std::os::fd::AsFd;

use anyhow::{Context, Result};
use status_store::NAME;
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_compositor::WlCompositor;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, QueueHandle, delegate_noop};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_shell_v1::{Layer, ZwlrLayerShellV1};
use wayland_protocols_wlr::layer_shell::v1::client::zwlr_layer_surface_v1::{
    Event, KeyboardInteractivity, ZwlrLayerSurfaceV1,
};

const BYTES_IN_A_PIXEL: i32 = 4;

/// The keyboard goes back to the windows when this is dropped, or when our process ends.
pub(crate) struct HeldKeyboard {
    connection: Connection,
    surface: ZwlrLayerSurfaceV1,
}

#[derive(Default)]
struct State {
    is_configured: bool,
    is_refused: bool,
}

impl Dispatch<WlRegistry, GlobalListContents> for State {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

impl Dispatch<ZwlrLayerSurfaceV1, ()> for State {
    fn event(
        state: &mut Self,
        surface: &ZwlrLayerSurfaceV1,
        event: Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        match event {
            Event::Configure { serial, .. } => {
                surface.ack_configure(serial);
                state.is_configured = true;
            }
            _ => state.is_refused = true,
        }
    }
}

delegate_noop!(State: ignore WlBuffer);
delegate_noop!(State: ignore WlCompositor);
delegate_noop!(State: ignore WlShm);
delegate_noop!(State: ignore WlShmPool);
delegate_noop!(State: ignore WlSurface);
delegate_noop!(State: ignore ZwlrLayerShellV1);

impl HeldKeyboard {
    /// This waits for the compositor, so call it on a thread that may block.
    pub fn take(connection: Connection) -> Result<Self> {
        let (globals, mut queue) = registry_queue_init(&connection)?;
        let handle = queue.handle();
        let compositor: WlCompositor = globals.bind(&handle, 1..=4, ())?;
        let memory: WlShm = globals.bind(&handle, 1..=1, ())?;
        let shell: ZwlrLayerShellV1 = globals.bind(&handle, 1..=4, ()).context("wlr-layer-shell")?;

        let picture = compositor.create_surface(&handle, ());
        let surface = shell.get_layer_surface(&picture, None, Layer::Overlay, NAME.to_owned(), &handle, ());
        surface.set_size(1, 1);
        surface.set_keyboard_interactivity(KeyboardInteractivity::Exclusive);
        picture.commit();
        let mut state = State::default();
        while !state.is_configured {
            queue.blocking_dispatch(&mut state)?;
            anyhow::ensure!(!state.is_refused, "the compositor has closed our surface");
        }

        // A surface gets the keyboard only once it shows something. A pixel of zeros is transparent.
        let pixel = File::from(rustix::fs::memfd_create(NAME, rustix::fs::MemfdFlags::CLOEXEC)?);
        pixel.set_len(BYTES_IN_A_PIXEL as u64)?;
        let pool = memory.create_pool(pixel.as_fd(), BYTES_IN_A_PIXEL, &handle, ());
        let buffer = pool.create_buffer(0, 1, 1, BYTES_IN_A_PIXEL, Format::Argb8888, &handle, ());
        picture.attach(Some(&buffer), 0, 0);
        picture.commit();
        queue.roundtrip(&mut state)?;
        Ok(Self { connection, surface })
    }
}

impl Drop for HeldKeyboard {
    fn drop(&mut self) {
        self.surface.destroy();
        // If this fails, the connection has closed, which has the same effect.
        let _ = self.connection.flush();
    }
}
