-- Joins the mod's parts to the engine, or says why nothing is recorded.

local import = ...
---@type Notices
local notices = import("notices")

--- Registers `/replay`. It exists even if nothing is recorded, so that staff can ask why.
---@param run fun(name: string, words: string)
local function register_command(run)
	core.register_privilege(notices.PRIVILEGE, {
		description = "Can use /replay, and is told of cases and of trouble with the recording",
		give_to_singleplayer = true,
	})
	local guarded = notices.guarded("running /replay", run)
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

---@param cause string
local function stand_by(cause)
	local text = "not recording: " .. cause
	notices.log("error", text)
	register_command(function(name)
		notices.tell(name, text)
	end)
	core.register_on_joinplayer(notices.guarded("telling staff", function(player)
		local name = player:get_player_name()
		if notices.is_staff(name) then
			notices.tell(name, text)
		end
	end))
end

---@param native Native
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

	recording.begin(native)
	players.start()
	chat.start()
	cases.start()

	-- Each part has a guard of its own, so that an error in one leaves the others working.
	local pass_answers_on = notices.guarded("reading the recorder's answers", answers.pass_on)
	local record_taken_message = recording.callback("chat", chat.record_taken_message)
	core.register_globalstep(recording.callback("positions", players.record_positions))
	core.register_globalstep(record_taken_message)
	core.register_globalstep(recording.callback("chat", chat.stay_first))
	core.register_globalstep(recording.callback("a case", cases.file_due))
	core.register_globalstep(pass_answers_on)

	local file_last_cases = recording.callback("a case", cases.file_last)
	local close = notices.guarded("sealing the demos", recording.close)
	core.register_on_shutdown(function()
		record_taken_message()
		file_last_cases()
		close()
		pass_answers_on()
	end)

	register_command(function(name, words)
		notices.log("action", ("%s runs /replay %s"):format(name, words))
		recording.send('{"type":"console","text":?,"by":?,"request":?}', { "replay " .. words, name, name })
		pass_answers_on()
	end)
	notices.log("action", "started, with the library " .. native.version())
end

---@param native Native? The library, if it could be opened.
---@param cause string? Why it could not.
return function(native, cause)
	if native then
		local has_started, fault = pcall(record, native)
		if has_started then
			return
		end
		cause = tostring(fault)
		pcall(function()
			import("recording").is_open = false
		end)
		pcall(native.close)
	end
	stand_by(cause or "the cause is unknown")
end
