<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="claude-code-status">
  <schema id="org.gnome.shell.extensions.claude-code-status" path="/org/gnome/shell/extensions/claude-code-status/">
    <key name="show-name" type="b">
      <default>true</default>
      <summary>Show the headline's name in the panel</summary>
    </key>
    <key name="show-age" type="b">
      <default>false</default>
      <summary>Show the headline's age in the panel</summary>
    </key>
    <key name="hide-when-empty" type="b">
      <default>false</default>
      <summary>Hide the indicator when there is no session</summary>
    </key>
    <key name="hide-details" type="b">
      <default>false</default>
      <summary>Hide titles, commands, questions and tab names in the menu</summary>
    </key>
    <key name="panel-position" type="s">
      <choices>
        <choice value="left"/>
        <choice value="center"/>
        <choice value="right"/>
      </choices>
      <default>'right'</default>
      <summary>The part of the panel that holds the indicator</summary>
    </key>
    <key name="stall-minutes" type="u">
      <range min="1" max="1440"/>
      <default>10</default>
      <summary>Minutes without progress before a busy session is stalled</summary>
    </key>
    <key name="expiry-hours" type="u">
      <range min="1" max="720"/>
      <default>36</default>
      <summary>Hours before a seen or stalled session becomes idle</summary>
    </key>
    <key name="zellij" type="b">
      <default>true</default>
      <summary>Name and switch zellij's tabs and panes</summary>
    </key>
    <key name="tmux" type="b">
      <default>true</default>
      <summary>Name and switch tmux's windows and panes</summary>
    </key>
    <key name="ptyxis-tabs" type="b">
      <default>true</default>
      <summary>Reach background tabs in Ptyxis, by a workaround</summary>
    </key>
    <key name="jump-shortcut" type="as">
      <default><![CDATA[['<Super>j']]]></default>
      <summary>Jump to the session that needs you, and again to the next</summary>
    </key>
    <key name="menu-shortcut" type="as">
      <default><![CDATA[['<Super><Shift>j']]]></default>
      <summary>Open the menu</summary>
    </key>
    <key name="back-shortcut" type="as">
      <default><![CDATA[['<Super><Alt>j']]]></default>
      <summary>Go back to where the jumps began</summary>
    </key>
    <key name="snooze-shortcut" type="as">
      <default>[]</default>
      <summary>Snooze the session that you are in</summary>
    </key>
    <key name="track-seen" type="b">
      <default>true</default>
      <summary>Mark a session as seen once you have been to its pane</summary>
    </key>
    <key name="show-last-line" type="b">
      <default>false</default>
      <summary>Show the last line of a finished reply</summary>
    </key>
    <key name="play-sound" type="b">
      <default>false</default>
      <summary>Play a sound when a session comes to need you</summary>
    </key>
    <key name="show-over-fullscreen" type="b">
      <default>false</default>
      <summary>Show the headline over a fullscreen window</summary>
    </key>
    <key name="hide-unless-wanted" type="b">
      <default>false</default>
      <summary>Hide the indicator unless a session needs you</summary>
    </key>
  </schema>
</schemalist>
