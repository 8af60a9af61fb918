-- Joins the mod's parts to the engine, or says why nothing is recorded.

local import = ...
---@type Notices
local notices = import("notices")

--- What staff are told if nothing is recorded.
---@type string?
local stand_by_text

---@param cause any
local function stand_by(cause)
	stand_by_text = "not recording: " .. tostring(cause)
	notices.log("error", stand_by_text)
end

--- Registers `/replay`. It exists even if nothing is recorded, so that staff can ask why.
---@param run fun(name: string, words: string)?
local function register_command(run)
	core.register_privilege(notices.PRIVILEGE, {
		description = "Can use /replay, and is told of cases and of trouble with the recording",
		give_to_singleplayer = true,
	})
	local guarded = notices.guarded("running /replay", function(name, words)
		if stand_by_text then
			notices.tell(name, stand_by_text)
		elseif run then
			run(name, words)
		end
	end)
	core.register_chatcommand("replay", {
		params = "status | save [<seconds>] [<label>] | report <case> <player> [<ago>] [<reason>] | help",
		description = "Look at the recording, save a clip, or keep evidence",
		privs = { [notices.PRIVILEGE] = true },
		func = function(name, words)
			guarded(name, words)
			return true
		end,
	})
end

---@param player table
local function warn_joining_staff(player)
	local name = player:get_player_name()
	if stand_by_text and notices.is_staff(name) then
		notices.tell(name, stand_by_text)
	end
end

--- Registers the callbacks that record, and gives the function that runs `/replay`.
---@param native Native
---@return fun(name: string, words: string)
local function record(native)
	---@type Recording
	local recording = import("recording")
	---@type Answers
	local answers = import("answers")
	---@type Cases
	local cases = import("cases")
	---@type Chat
	local chat = import("chat")
	---@type Players
	local players = import("players")

	recording.native = native
	players.start()
	chat.start()
	cases.start()

	-- The host is opened on the first step, before any player can join. Nothing can tend it while the other mods load,
	-- so a host that was open by then would report a slow start as a frozen game.
	core.register_globalstep(function()
		if recording.is_open or stand_by_text then
			return
		end
		local has_begun, fault = pcall(function()
			recording.begin()
			players.add_channels()
		end)
		if has_begun then
			notices.log("action", "started, with the library " .. native.version())
		else
			pcall(recording.close)
			stand_by(fault)
		end
	end)

	-- Each part has a guard of its own, so that an error in one leaves the others working.
	local pass_answers_on = notices.guarded("reading the recorder's answers", answers.pass_on)
	local record_taken_message = recording.callback("chat", chat.record_taken_message)
	core.register_globalstep(recording.callback("positions", players.record_positions))
	core.register_globalstep(record_taken_message)
	core.register_globalstep(recording.callback("chat", chat.stay_first))
	core.register_globalstep(recording.callback("a case", cases.file_due))
	core.register_globalstep(function()
		if recording.is_open then
			pass_answers_on()
		end
	end)

	local file_last_cases = recording.callback("a case", cases.file_last)
	local close = notices.guarded("sealing the demos", recording.close)
	core.register_on_shutdown(function()
		if recording.is_open then
			record_taken_message()
			file_last_cases()
			close()
			pass_answers_on()
		end
	end)

	return function(name, words)
		notices.log("action", ("%s runs /replay %s"):format(name, words))
		recording.send('{"type":"console","text":?,"by":?,"request":?}', { "replay " .. words, name, name })
		pass_answers_on()
	end
end

---@param native Native? The library, if it could be loaded.
---@param cause string? Why it could not.
return function(native, cause)
	---@type boolean, any
	local is_ready, result = false, cause or "the cause is unknown"
	if native then
		is_ready, result = pcall(record, native)
	end
	if not is_ready then
		stand_by(result)
	end
	register_command(is_ready and result or nil)
	core.register_on_joinplayer(notices.guarded("telling staff", warn_joining_staff))
end
