// Claude Code Status: opencode 2 loads a plugin into its terminals only from a file of this name.
export {default} from '../claude-code-status.js';
