// A switch for each agent beside Claude Code. The program says which there are.
import Adw from 'gi://Adw';

import {gettext as _} from 'resource:///org/gnome/Shell/Extensions/js/extensions/prefs.js';

import {run} from './program.js';

export function agentsGroup() {
    const group = new Adw.PreferencesGroup({title: _('Other Agents')});
    run('agents')
        .then(({output}) => JSON.parse(output).map(agentRow))
        .then(rows => rows.forEach((/** @type {Adw.SwitchRow} */ row) => group.add(row)))
        .catch(() => group.set({description: _('The list cannot be read. The Set-Up page says why.')}));
    return group;
}

/** @param {{name: string, label: string, notice: string, on: boolean}} agent */
function agentRow({name, label, notice, on}) {
    const row = new Adw.SwitchRow({use_markup: false, title: label, subtitle: notice, active: on});
    row.connect('notify::active', async () => {
        const result = await run(row.active ? 'install' : 'uninstall', '--agent', name).catch(String);
        const errors = typeof result === 'string' ? result : result.errors.trim();
        row.subtitle = errors || notice;
    });
    return row;
}
