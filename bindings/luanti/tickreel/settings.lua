-- The mod's settings in minetest.conf, which settingtypes.txt describes. They are read once, at the start.

local world = core.get_worldpath()

--- The engine takes a misspelt "true" for false, which could make places public. So such a value means `if_unclear`.
---@param name string
---@param default boolean
---@param if_unclear boolean
---@return boolean
local function flag(name, default, if_unclear)
	local text = (core.settings:get(name) or ""):lower()
	if text == "" then
		return default
	elseif core.is_yes(text) or text == "on" then
		return true
	elseif text == "false" or text == "no" or text == "n" or text == "off" or text == "0" then
		return false
	end
	core.log("warning", ("[tickreel] %s must be true or false, and is taken as %s"):format(name, tostring(if_unclear)))
	return if_unclear
end

--- The name starts with `secure.` so that no mod can change it, and with it where the library writes.
---@return string?
local function config_file()
	local path = (core.settings:get("secure.tickreel_config") or ""):gsub('^"(.*)"$', "%1")
	if path == "" then
		return nil
	end
	local is_absolute = path:find("^[/\\]") or path:find("^%a:")
	return is_absolute and path or world .. DIR_DELIM .. path
end

---@class Settings
local settings = {
	config_file = config_file(),
	default_dir = world .. DIR_DELIM .. "replays",
	world_name = world:match("([^/\\]+)[/\\]*$") or "world",
	private_places = flag("tickreel_private_places", false, true),
	record_private_chat = flag("tickreel_record_private_chat", true, false),
	cases_for_mod_kicks = flag("tickreel_cases_for_mod_kicks", true, true),
}
return settings
