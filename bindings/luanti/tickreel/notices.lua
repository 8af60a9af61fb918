-- What the mod says in the log and to staff, and the guard that turns a Lua error into such a notice.

---@class Notices
local notices = { PRIVILEGE = "replay" }

local PREFIX = "[tickreel] "
--- An error in a step would otherwise be logged ten times a second.
local REPEAT_MICROSECONDS = 60 * 1000000

--- `text` without control characters. ESC would start a colour or a translation, and a line feed would fake a line.
---@param text string
---@return string
local function plain(text)
	return PREFIX .. text:gsub("[%z\1-\31\127]", " ")
end

---@param level "action"|"warning"|"error"
---@param text string
function notices.log(level, text)
	core.log(level, plain(text))
end

---@param name string
---@param text string
function notices.tell(name, text)
	core.chat_send_player(name, plain(text))
end

---@param name string
---@return boolean
function notices.is_staff(name)
	local privileges = core.get_player_privs(name)
	return privileges[notices.PRIVILEGE] or privileges.server or false
end

--- Tells the staff who are on the server, and the player `also`.
---@param text string
---@param also string?
function notices.tell_staff(text, also)
	for _, player in ipairs(core.get_connected_players()) do
		local name = player:get_player_name()
		if name == also or notices.is_staff(name) then
			notices.tell(name, text)
		end
	end
end

--- A callback that runs `action`, and reports its error where the engine would stop the server. It returns nothing.
---@param what string What the action does, such as "recording chat".
---@param action function
---@param after_error function?
---@return function
function notices.guarded(what, action, after_error)
	local quiet_until, unreported = 0, 0

	---@param fault any
	local function report(fault)
		local now = core.get_us_time()
		if now < quiet_until then
			unreported = unreported + 1
			return
		end
		local earlier = unreported > 0 and (" (and %d more times before)"):format(unreported) or ""
		local text = ("error while %s: %s%s"):format(what, tostring(fault), earlier)
		quiet_until, unreported = now + REPEAT_MICROSECONDS, 0
		notices.log("error", text)
		notices.tell_staff(text)
	end

	return function(...)
		local is_done, fault = pcall(action, ...)
		if not is_done then
			pcall(report, fault)
			if after_error then
				pcall(after_error)
			end
		end
	end
end

return notices
