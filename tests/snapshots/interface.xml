  <interface name="org.gnome.Shell.Extensions.ClaudeCodeStatus1">
    <method name="Focus">
      <arg name="key" type="s" direction="in"/>
      <arg type="a{sv}" direction="out"/>
    </method>
    <method name="FocusNext">
      <arg type="a{sv}" direction="out"/>
    </method>
    <method name="Back">
      <arg type="a{sv}" direction="out"/>
    </method>
    <method name="InFront">
      <arg name="key" type="s" direction="in"/>
      <arg type="b" direction="out"/>
    </method>
    <method name="ShellHere">
      <arg type="s" direction="out"/>
    </method>
    <method name="Reopen">
      <arg name="key" type="s" direction="in"/>
      <arg type="s" direction="out"/>
    </method>
    <method name="ShellAcknowledge">
      <arg name="keys" type="as" direction="in"/>
    </method>
    <method name="Dismiss">
      <arg name="keys" type="as" direction="in"/>
      <arg name="undo" type="b" direction="in"/>
    </method>
    <method name="Seen">
      <arg name="episodes" type="a(ss)" direction="in"/>
      <arg name="undo" type="b" direction="in"/>
    </method>
    <method name="Snooze">
      <arg name="episodes" type="a(ss)" direction="in"/>
      <arg name="seconds" type="u" direction="in"/>
    </method>
    <method name="Configure">
      <arg name="settings" type="a{sv}" direction="in"/>
    </method>
    <method name="ShellOfferSettings">
      <arg name="settings" type="a{sv}" direction="in"/>
      <arg type="a{sv}" direction="out"/>
    </method>
    <method name="Reconnect">
      <arg name="machine" type="s" direction="in"/>
    </method>
    <method name="Refresh">
    </method>
    <method name="UserActive">
      <arg name="is_input" type="b" direction="in"/>
    </method>
    <method name="ShellHello">
      <arg name="is_on" type="b" direction="in"/>
    </method>
    <method name="ShellShortcutsTaken">
      <arg name="accelerators" type="as" direction="in"/>
    </method>
    <method name="ShellReply">
      <arg name="serial" type="u" direction="in"/>
      <arg name="windows" type="a(tusbsss)" direction="in"/>
      <arg name="text" type="s" direction="in"/>
    </method>
    <method name="ShellFail">
      <arg name="serial" type="u" direction="in"/>
      <arg name="cause" type="s" direction="in"/>
    </method>
    <signal name="ShellRequest">
      <arg name="serial" type="u"/>
      <arg name="action" type="s"/>
      <arg name="window" type="t"/>
      <arg name="words" type="as"/>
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
    <property name="ShellTakenShortcuts" type="as" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="false"/>
    </property>
    <property name="Version" type="s" access="read">
      <annotation name="org.freedesktop.DBus.Property.EmitsChangedSignal" value="const"/>
    </property>
    <property name="Wanting" type="u" access="read"/>
    <property name="Watching" type="u" access="read"/>
  </interface>
