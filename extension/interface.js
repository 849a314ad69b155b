// The helper's D-Bus interface. docs/scripting.md describes each member.
export const NAME = 'org.gnome.Shell.Extensions.ClaudeCodeStatus';
export const PATH = '/org/gnome/Shell/Extensions/ClaudeCodeStatus';

export const XML = `<node>
  <interface name="org.gnome.Shell.Extensions.ClaudeCodeStatus1">
    <method name="Focus">
      <arg type="s" direction="in"/>
      <arg type="a{sv}" direction="out"/>
    </method>
    <method name="FocusNext">
      <arg type="a{sv}" direction="out"/>
    </method>
    <method name="Back">
      <arg type="a{sv}" direction="out"/>
    </method>
    <method name="InFront">
      <arg type="s" direction="in"/>
      <arg type="b" direction="out"/>
    </method>
    <method name="ShellHere">
      <arg type="s" direction="out"/>
    </method>
    <method name="Reopen">
      <arg type="s" direction="in"/>
      <arg type="s" direction="out"/>
    </method>
    <method name="ShellAcknowledge">
      <arg type="as" direction="in"/>
    </method>
    <method name="Dismiss">
      <arg type="as" direction="in"/>
      <arg type="b" direction="in"/>
    </method>
    <method name="Seen">
      <arg type="a(ss)" direction="in"/>
      <arg type="b" direction="in"/>
    </method>
    <method name="Snooze">
      <arg type="a(ss)" direction="in"/>
      <arg type="u" direction="in"/>
    </method>
    <method name="Configure">
      <arg type="a{sv}" direction="in"/>
    </method>
    <method name="ShellOfferSettings">
      <arg type="a{sv}" direction="in"/>
      <arg type="a{sv}" direction="out"/>
    </method>
    <method name="Reconnect">
      <arg type="s" direction="in"/>
    </method>
    <method name="Refresh"/>
    <method name="UserActive">
      <arg type="b" direction="in"/>
    </method>
    <method name="ShellHello">
      <arg type="b" direction="in"/>
    </method>
    <method name="ShellShortcutsTaken">
      <arg type="as" direction="in"/>
    </method>
    <method name="ShellReply">
      <arg type="u" direction="in"/>
      <arg type="a(tusbsss)" direction="in"/>
      <arg type="s" direction="in"/>
    </method>
    <method name="ShellFail">
      <arg type="u" direction="in"/>
      <arg type="s" direction="in"/>
    </method>
    <signal name="ShellRequest">
      <arg type="u"/>
      <arg type="s"/>
      <arg type="t"/>
      <arg type="as"/>
    </signal>
    <property name="CutOff" type="aa{sv}" access="read"/>
    <property name="Headline" type="a{sv}" access="read"/>
    <property name="Others" type="u" access="read"/>
    <property name="OutOfReach" type="as" access="read"/>
    <property name="Problems" type="aa{sv}" access="read"/>
    <property name="Revisions" type="au" access="read"/>
    <property name="Sessions" type="aa{sv}" access="read"/>
    <property name="ShellEcho" type="a{sv}" access="read"/>
    <property name="ShellIcon" type="s" access="read"/>
    <property name="ShellSettings" type="a{sv}" access="read"/>
    <property name="ShellTakenShortcuts" type="as" access="read"/>
    <property name="Version" type="s" access="read"/>
    <property name="Wanting" type="u" access="read"/>
    <property name="Watching" type="u" access="read"/>
  </interface>
</node>`;
