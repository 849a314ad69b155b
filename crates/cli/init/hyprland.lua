-- Claude Code Status, for ~/.config/hypr/hyprland.lua. `claude-code-status init waybar` has the panel.
-- Super+N goes to the next session that needs you, Super+Alt+N goes back, and Super+Shift+N opens the list.
hl.bind("SUPER + N", hl.dsp.exec_cmd("PROGRAM next --quiet"))
hl.bind("SUPER + ALT + N", hl.dsp.exec_cmd("PROGRAM back --quiet"))
hl.bind("SUPER + SHIFT + N", hl.dsp.exec_cmd("PROGRAM pick"))
