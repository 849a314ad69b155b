// The sessions that the helper last published. Only the fields that are read are unpacked, and each only once.

/** @typedef {import('gi://GLib').default.Variant} Variant */

/**
 * A row of the board. docs/scripting.md describes the fields.
 *
 * @typedef {object} Session
 * @property {string} key
 * @property {'blocked' | 'waiting' | 'busy' | 'idle'} state
 * @property {string} agent
 * @property {string} [machine]
 * @property {string} [reason]
 * @property {string} [former_reason]
 * @property {string} icon
 * @property {string[]} can - the marks that apply to it
 * @property {'action' | 'recovery' | 'information' | 'none'} attention
 * @property {boolean} seen
 * @property {string} [snoozed_until]
 * @property {string} episode
 * @property {string} age_from
 * @property {string} name
 * @property {string} label
 * @property {string} project
 * @property {boolean} place_helps
 * @property {string} discreet_name
 * @property {string} cwd
 * @property {string} [title]
 * @property {string} [detail]
 * @property {string} [tool]
 * @property {string} [tool_kind]
 * @property {string} [resets_at]
 * @property {string} [quiet_since]
 * @property {boolean} background_shell
 * @property {string} [host]
 * @property {string} [tab]
 * @property {boolean} detached
 * @property {boolean} reachable
 */

/**
 * A session that ended with something open.
 *
 * @typedef {object} CutOff
 * @property {string} key
 * @property {string} name
 * @property {string} discreet_name
 * @property {string} ended_at
 * @property {boolean} may_have_ended_later
 * @property {Session['state']} state
 * @property {string} [reason]
 * @property {boolean} was_open
 * @property {Session['attention']} attention
 * @property {string} [obstacle]
 * @property {boolean} may_start_work
 */

/**
 * @param {{attention: string}} entry - a session, live or cut off
 * @returns {boolean} whether it needs the user
 */
export function calls({attention}) {
    return attention !== 'none';
}

export class Board {
    /** @type {Map<number, Session>} by revision */
    _known = new Map();
    /** @type {Session[] | null} */
    _sessions = null;

    /** @param {(name: string) => Variant | null | undefined} property - reads one of the helper's */
    constructor(property) {
        this._property = property;
    }

    /** Call it when the properties have changed. */
    outdate() {
        this._sessions = null;
    }

    /**
     * A session that has not changed is the same object as before.
     *
     * @returns {Session[]}
     */
    get sessions() {
        if (this._sessions) return this._sessions;
        const rows = this._property('Sessions');
        const bytes = this._property('Revisions')?.get_data_as_bytes().toArray() ?? [];
        const revisions = [...new Uint32Array(new Uint8Array(bytes).buffer)];
        const sessions = revisions.map(
            (revision, index) => this._known.get(revision) ?? lazily(rows?.get_child_value(index)),
        );
        this._known = new Map(revisions.map((revision, index) => [revision, sessions[index]]));
        this._sessions = sessions;
        return sessions;
    }

    /** @returns {CutOff[]} */
    get cutOff() {
        return /** @type {any} */ (this._property('CutOff')?.recursiveUnpack() ?? []);
    }

    /** @returns {{session: Session, others: number, unread: number} | null} */
    get headline() {
        const {key, others, unread} = /** @type {any} */ (this._property('Headline')?.recursiveUnpack() ?? {});
        const session = key && this.sessions.find(each => each.key === key);
        return session ? {session, others, unread} : null;
    }
}

/**
 * @param {Variant | undefined} fields
 * @returns {Session}
 */
function lazily(fields) {
    return new Proxy(/** @type {any} */ ({}), {
        get(unpacked, name) {
            if (!(name in unpacked)) unpacked[name] = fields?.lookup_value(String(name), null)?.deepUnpack();
            return unpacked[name];
        },
    });
}
