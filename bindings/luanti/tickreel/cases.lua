-- Opens a case for every kick and ban. The engine has no callback for them, so its functions are wrapped.

local import = ...
---@type Notices
local notices = import("notices")
---@type Recording
local recording = import("recording")
---@type Settings
local settings = import("settings")

---@class Cases
local cases = {}

--- A case waits this long, so that a kick and its ban become one, and a kick that a shutdown follows becomes none.
local WAIT_TICKS = recording.TICK_RATE
--- A player takes a moment to go, in which a mod may kick them again on every step.
local REPEAT_TICKS = 10 * recording.TICK_RATE

---@class Case
---@field kind "kick"|"ban"
---@field subject string
---@field tick integer
---@field reason string?
---@field moderator string? Who ran the command, if it was one.
---@field by string
---@field name string? It has one once it is filed.

--- The cases that are not filed yet, oldest first.
---@type Case[]
local waiting = {}
--- The last case of each player who has not left yet.
---@type table<string, Case>
local latest = {}
--- Who is to be told of each case's evidence, by the case's name.
---@type table<string, string>
local moderators = {}
--- What the engine's ban list said of each player when they joined.
---@type table<string, string>
local bans_at_join = {}
--- The player whose kicking or banning command is running.
---@type string?
local moderator
--- It starts anywhere, so that servers which share a folder do not choose the same names.
local serial = core.get_us_time() % 10000

--- `text` without the engine's escapes for colours and translations.
---@param text string
---@return string
local function without_escapes(text)
	return (text:gsub("\27%b()", ""):gsub("\27.", ""))
end

---@param kind "kick"|"ban"
---@param subject string
---@param reason any
---@param by string?
local function note(kind, subject, reason, by)
	local tick, case = recording.advance(), latest[subject]
	local is_repeat = case and tick - case.tick < REPEAT_TICKS
	if kind == "kick" and not (is_repeat or moderator or settings.cases_for_mod_kicks) then
		return
	end
	-- A filed case cannot change its kind, so a ban after a filed kick is a case of its own.
	if not is_repeat or (case.name and case.kind == "kick" and kind == "ban") then
		by = by or moderator or "mod " .. (core.get_last_run_mod() or "unknown")
		case = { kind = kind, subject = subject, tick = tick, moderator = moderator, by = by }
		latest[subject] = case
		table.insert(waiting, case)
	end
	if kind == "ban" then
		case.kind = "ban"
	end
	if type(reason) == "string" and reason ~= "" then
		case.reason = without_escapes(reason)
	end
end

---@param case Case
local function file(case)
	-- The name goes into the ledger, which cannot be edited, so it has nothing of the player's.
	serial = (serial + 1) % 10000
	case.name = ("%s-%s-%04d"):format(case.kind, os.date("!%Y%m%d-%H%M%S"), serial)
	moderators[case.name] = case.moderator
	local line = ('{"type":"ban","tick":%.0f,"hold":?,"kind":?,"subject":?,"reason":?,"by":?}'):format(case.tick)
	recording.send(line, { case.name, case.kind, case.subject, case.reason or false, case.by })
	notices.log(
		"action",
		("opening the case %s for the %s of %s by %s"):format(case.name, case.kind, case.subject, case.by)
	)
end

--- Call this on each step.
function cases.file_due()
	-- A command that ended in an error has not cleared this.
	moderator = nil
	while waiting[1] and recording.advance() - waiting[1].tick >= WAIT_TICKS do
		file(table.remove(waiting, 1))
	end
end

--- Call this at the shutdown. Mods that restart a server kick everyone first, which accuses nobody.
function cases.file_last()
	while waiting[1] do
		local case = table.remove(waiting, 1)
		if case.kind == "ban" or case.moderator then
			file(case)
		else
			notices.log("action", ("no case for the kick of %s, since it is part of the shutdown"):format(case.subject))
		end
	end
end

--- The moderator who is waiting to hear of this case, if there is one. Each is given once.
---@param name string
---@return string?
function cases.take_moderator(name)
	local found = moderators[name]
	moderators[name] = nil
	return found
end

---@param function_name string
---@param kind "kick"|"ban"
local function watch_function(function_name, kind)
	local original, record = core[function_name], recording.callback("a " .. kind, note)
	if not original then
		return
	end
	core[function_name] = function(name, ...)
		local has_worked = original(name, ...)
		if has_worked then
			record(kind, tostring(name), (...))
		end
		return has_worked
	end
end

--- Makes the commands that need the privilege `kick` or `ban` say who runs them.
local function watch_commands()
	for _, command in pairs(core.registered_chatcommands) do
		local original, privileges = command.func, command.privs
		if original and type(privileges) == "table" and (privileges.kick or privileges.ban) then
			local function finish(...)
				moderator = nil
				return ...
			end
			command.func = function(name, ...)
				moderator = name
				return finish(original(name, ...))
			end
		end
	end
end

---@param player table
local function on_join(player)
	local name = player:get_player_name()
	bans_at_join[name] = core.get_ban_description(name)
end

--- A mod that kept `ban_player` in a local before it was wrapped shows only in the ban list.
---@param player table
local function on_leave(player)
	local name = player:get_player_name()
	local bans = core.get_ban_description(name)
	-- A banned client that sends nothing stays until it times out, which is too late to count as a repeat.
	local has_case = latest[name] and latest[name].kind == "ban"
	if not has_case and bans_at_join[name] and #bans > #bans_at_join[name] then
		note("ban", name, nil, "a mod")
	end
	bans_at_join[name] = nil
	latest[name] = nil
end

function cases.start()
	-- The engine's `kick_player` calls `disconnect_player`, so both see such a kick, and the second has the plain reason.
	watch_function("disconnect_player", "kick")
	watch_function("kick_player", "kick")
	watch_function("ban_player", "ban")
	core.register_on_mods_loaded(notices.guarded("watching the commands that kick and ban", watch_commands))
	core.register_on_joinplayer(recording.callback("a ban", on_join))
	core.register_on_leaveplayer(recording.callback("a ban", on_leave))
end

return cases
