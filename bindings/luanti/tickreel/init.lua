-- Starts the mod. Only this file and native.lua ever hold the insecure environment.
--
-- Another mod can replace any global, any function of `core` and the methods of strings, and a debug hook lets it take
-- every function that is called. So the privileged part uses none of those, and runs with hooks off.

local folder = core.get_modpath(core.get_current_modname()) .. DIR_DELIM
local loaded = {}

--- Runs one of the mod's files inside the sandbox, once, and gives what it returns.
---@param name string
---@return any
local function import(name)
	if loaded[name] == nil then
		loaded[name] = assert(loadfile(folder .. name .. ".lua"))(import)
	end
	return loaded[name]
end

--- Loads the library.
---@param insecure table
---@param config_file string?
---@param default_dir string
---@return Native
local function open_native(insecure, config_file, default_dir)
	-- `core.get_modpath` could have been replaced by one that names another mod's code.
	local own_folder = insecure.string.match(insecure.debug.getinfo(1, "S").source, "^@(.*[/\\])")
	local chunk = insecure.assert(insecure.loadfile(own_folder .. "native.lua"))
	return chunk(insecure, own_folder, config_file, default_dir)
end

local has_settings, settings = pcall(import, "settings")
local is_open, result = false, settings
if has_settings then
	local config_file, default_dir = settings.config_file, settings.default_dir
	local insecure = core.request_insecure_environment()
	if insecure then
		local hook, mask, count = insecure.debug.gethook()
		local has_hook = insecure.type(hook) == "function"
		if has_hook then
			insecure.debug.sethook()
		end
		is_open, result = insecure.pcall(open_native, insecure, config_file, default_dir)
		if has_hook then
			insecure.debug.sethook(hook, mask, count)
		end
	else
		result = 'the mod is not trusted; add "tickreel" to secure.trusted_mods in minetest.conf'
	end
end

local has_started, fault = pcall(function()
	import("main")(is_open and result or nil, not is_open and tostring(result) or nil)
end)
if not has_started then
	core.log("error", "[tickreel] not recording: the mod's files are damaged: " .. tostring(fault))
end
