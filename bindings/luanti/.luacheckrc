-- Lua 5.1, since a server without LuaJIT must be able to say that it lacks it.
std = "lua51"
globals = { "core" }
read_globals = { "DIR_DELIM", "vector" }
-- The privileged file may use no global at all.
files["tickreel/native.lua"] = { std = "none", new_globals = {}, new_read_globals = {} }
