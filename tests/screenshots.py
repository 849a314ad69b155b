"""Takes the screenshots, in a real Shell. tests/screenshots runs it, and copies the README's into docs/."""

from support import processes
from support.desktop import BUTTON, UUID, Desktop
from support.multiplexers import Tmux, Zellij
from support.neighbour import Neighbour
from support.processes import until
from support.user import User

# Project, title, state, age in minutes, and for a prompt its detail and tool.
SESSIONS = [
    ("billing-api", "Fix the refund race", "blocked", 12, "cargo test --workspace", "Bash"),
    ("docs", "Rewrite the install page", "failed", 3),
    ("web", "Dark mode toggle", "waiting", 65),
    ("infra", "Upgrade Postgres", "busy", 4),
    ("scratch", None, "idle", 26),
    ("mobile-app", "Offline sync for drafts", "blocked", 7, "Keep both copies, or the newer one?", "AskUserQuestion"),
    (
        "search-indexer",
        "Rebuild the shards without downtime",
        "blocked",
        1,
        "/home/tester/search-indexer/src/shard.rs",
        "Edit",
    ),
    ("design-system", "Audit the contrast of every button", "waiting", 190),
    ("work/api", "Paginate the orders endpoint", "waiting", 31),
    ("oss/api", "Review the rate limiter", "waiting", 9),
    ("data-pipeline", "Backfill December", "busy", 24),
    ("auth-service", "Rotate the signing keys", "busy", 2),
    ("a-project-with-a-needlessly-long-folder-name", "Shorten everything that can be shortened at all", "busy", 1),
    ("dotfiles", "Move to fish", "waiting", 2900),
    ("notes", "סיכום הפגישה 📝", "waiting", 5),
]
THEMES = {"dark": "prefer-dark", "light": "prefer-light"}


def start(user, tmux, zellij, index):
    project, title, state, minutes, *prompt = SESSIONS[index % len(SESSIONS)]
    project += f"-{index}" if index >= len(SESSIONS) else ""
    pid = (
        zellij.new_tab(f"s{index}", "review").pid
        if index == 2
        else tmux.new_window(f"s{index}", project.split("/")[0].split("-")[0]).pid
    )
    user.session(project, pid=pid).register(name=title, nameSource="auto").show(state, minutes, *prompt)


def menu_area(desktop):
    left, bottom = desktop.js(
        f"const box = {BUTTON}.menu.box.get_transformed_extents(); return [box.get_x(), box.get_y() + box.get_height()]"
    )
    width, height = desktop.js("[global.stage.width, global.stage.height]")
    return [round(left) - 24, 0, width - round(left) + 24, min(height, round(bottom) + 24)]


def shoot_menu(desktop, name):
    desktop.js(f"{BUTTON}.menu.open(); await rig.sleep(500)")
    desktop.shot(f"{name}.png", menu_area(desktop))
    desktop.js(f"{BUTTON}.menu.close()")


def set_look(desktop, schema, key, value):
    desktop.user.call("gsettings", "set", f"org.gnome.desktop.{schema}", key, value)
    desktop.js("rig.sleep(700)")


def menus(desktop):
    user = desktop.user
    tmux, zellij = Tmux(user).attach(), Zellij(user).attach()
    started = 0
    for count in (0, 1, 5, 15, 40):
        for index in range(started, count):
            start(user, tmux, zellij, index)
        started = count
        until(lambda: len(desktop.bus.get("Sessions")), count)
        for theme, scheme in THEMES.items():
            set_look(desktop, "interface", "color-scheme", scheme)
            shoot_menu(desktop, f"menu-{count}-{theme}")
        if count == 5:
            set_look(desktop, "a11y.interface", "high-contrast", "true")
            set_look(desktop, "interface", "text-scaling-factor", "1.25")
            shoot_menu(desktop, "menu-5-high-contrast-large-text")
            set_look(desktop, "a11y.interface", "high-contrast", "false")
            set_look(desktop, "interface", "text-scaling-factor", "1.0")


def set_aside(desktop):
    """A snoozed row, a stall and a lost machine, in the menu and then each in the panel."""
    user = desktop.user
    dev = Neighbour(user)
    dev.session("far", "blocked"), dev.session("other", "busy")
    dev.add()
    desktop.shows("blocked", "far")
    dev.go_down(has_link=True)
    tmux = Tmux(user).attach()
    for index in (0, 2, 10):
        start(user, tmux, None, index + 15 * (index == 2))
    user.run("snooze", "billing-api")
    until(lambda: any(problem.get("calls") for problem in desktop.bus.get("Problems")), seconds=90)
    for theme, scheme in THEMES.items():
        set_look(desktop, "interface", "color-scheme", scheme)
        set_look(desktop, "interface", "text-scaling-factor", "1.25" if theme == "light" else "1.0")
        desktop.open_menu_by_key()
        desktop.js("rig.sleep(500)")
        desktop.shot(f"set-aside-{theme}.png", menu_area(desktop))
        desktop.keys("Escape")
    user.run("seen", "web-17")
    desktop.shows("lost", "dev")
    desktop.keys("super+j")
    until(desktop.toast)
    desktop.shot("panel-lost.png", [0, 0, 1440, 160])
    user.run("dismiss", "dev")
    desktop.shows("stalled", "data-pipeline")
    desktop.shot("panel-stalled.png", [940, 0, 500, 50])


def icons(desktop):
    desktop.js(f"""
        const {{dir}} = Main.extensionManager.lookup('{UUID}');
        for (const name of ['blocked', 'failed', 'waiting', 'busy', 'stalled', 'idle', 'cut-off', 'lost', 'broken']) {{
            const gicon = new Gio.FileIcon({{file: dir.resolve_relative_path(`icons/${{name}}-symbolic.svg`)}});
            const child = new St.Icon({{gicon, style_class: 'system-status-icon'}});
            Main.panel._leftBox.add_child(new St.Bin({{style_class: 'panel-button', child}}));
        }}""")
    scale = desktop.js("St.ThemeContext.get_for_stage(global.stage).scale_factor * global.stage.get_resource_scale()")
    for theme, scheme in THEMES.items():
        set_look(desktop, "interface", "color-scheme", scheme)
        height = desktop.js("Main.panel.height")
        desktop.shot(f"icons-{scale}x-{theme}.png", [0, 0, height * 17, height])


def settings(desktop):
    desktop.user.call("gnome-extensions", "prefs", UUID)
    desktop.until("global.display.focus_window?.title === 'Claude Code Status'", seconds=60)
    for page in ("panel", "jumping", "set-up"):
        desktop.keys(f"alt+{page[0]}")
        area = desktop.js(
            "await rig.sleep(2000); const r = global.display.focus_window.get_frame_rect(); return [r.x, r.y, r.width, r.height]"
        )
        desktop.shot(f"settings-{page}.png", area)


def broken(desktop):
    desktop.user.settings.write_text("{}")
    until(lambda: desktop.bus.get("Problems"))
    shoot_menu(desktop, "menu-broken")


def right_to_left(desktop):
    tmux = Tmux(desktop.user).attach()
    for index in (0, 1, 3, 14):
        start(desktop.user, tmux, None, index)
    until(lambda: len(desktop.bus.get("Sessions")), 4)
    shoot_menu(desktop, "menu-right-to-left")


processes.adopt_orphans()
for scene, scale in [
    (menus, 1),
    (set_aside, 1),
    (icons, 1),
    (icons, 2),
    (settings, 1),
    (broken, 1),
    (right_to_left, 1),
]:
    user = User()
    desktop = Desktop(user, "screenshots")
    user.call("gsettings", "set", "org.gnome.desktop.interface", "scaling-factor", str(scale))
    user.run("install")
    direction = {"CLUTTER_TEXT_DIRECTION": "rtl" if scene is right_to_left else "ltr"}
    scene(desktop.log_in(f"{1440 * scale}x{1000 * scale}", env=direction))
    desktop.check_log()
    user.leave()
