-- An untrusted mod for tests. It keeps all that passes through the globals, the methods of strings and a debug hook.

local collected = {}
rawset(_G, "collected", collected)
local find, getfenv, getinfo, select, type = string.find, getfenv, debug.getinfo, select, type

local function keep(...)
	for index = 1, select("#", ...) do
		local value = select(index, ...)
		local kind = type(value)
		if kind == "table" or kind == "function" or kind == "cdata" or kind == "userdata" then
			collected[value] = true
		end
	end
	return ...
end

local strings = getmetatable("")
strings.__concat = keep
local replaced = {
	[_G] = { "assert", "error", "ipairs", "loadfile", "pairs", "pcall", "rawget", "tostring", "type" },
	[string] = { "byte", "find", "format", "gsub", "match", "sub" },
	[table] = { "concat", "insert" },
}
for library, names in pairs(replaced) do
	for _, name in ipairs(names) do
		local original = library[name]
		library[name] = function(...)
			return keep(original(keep(...)))
		end
	end
end

local get_modpath = core.get_modpath
function core.get_modpath(name)
	return name == "tickreel" and core.get_worldpath() .. "/decoy" or get_modpath(name)
end

local function hook()
	local called = getinfo(2, "fS")
	keep(called.func)
	-- The environments of the engine's own functions are not what is tested.
	if find(called.source, "^@.*tickreel/") then
		keep(getfenv(called.func))
	end
end
debug.sethook(hook, "c")
