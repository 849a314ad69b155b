// A switch for each agent beside Claude Code.
import Adw from 'gi://Adw';
import Gio from 'gi://Gio';
import GLib from 'gi://GLib';

import {gettext as _} from 'resource:///org/gnome/Shell/Extensions/js/extensions/prefs.js';

import {run} from './program.js';

export function agentsGroup() {
    const group = new Adw.PreferencesGroup({title: _('Other Agents')});
    const rows = [
        ['codex', 'Codex', _('Codex then sends this program’s name to OpenAI, in your User-Agent')],
        ['opencode', 'opencode', _('Adds a plugin. With any plugin, opencode’s next start may wait for npm')],
    ];
    agentsThatAreOn().then(on => {
        for (const [name, title, subtitle] of rows) {
            const row = new Adw.SwitchRow({use_markup: false, title, subtitle, active: on.includes(name)});
            row.connect('notify::active', async () => {
                const result = await run(row.active ? 'install' : 'uninstall', '--agent', name).catch(String);
                const errors = typeof result === 'string' ? result : result.errors.trim();
                row.subtitle = errors || subtitle;
            });
            group.add(row);
        }
    });
    return group;
}

/** @returns {Promise<string[]>} */
async function agentsThatAreOn() {
    const file = Gio.File.new_for_path(`${GLib.get_home_dir()}/.local/share/claude-code-status/agents.json`);
    try {
        const result = await new Promise(resolve => file.load_contents_async(null, (_file, done) => resolve(done)));
        return JSON.parse(new TextDecoder().decode(file.load_contents_finish(result)[1])).on;
    } catch {
        return [];
    }
}
