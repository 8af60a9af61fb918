-- Records chat. A message is public only if the engine itself sends it to everyone.
--
-- The engine gives a message to each mod's handler until one takes it over, and then only that mod knows who got it: it
-- may have been team chat. So this file has the first handler, which sees every message, and the last, which sees those
-- that nobody took.

local import = ...
---@type Recording
local recording = import("recording")
---@type Settings
local settings = import("settings")

---@class Chat
local chat = {}

--- The commands whose words are chat. Those of any other may hold a password or an address, and are never recorded.
local CHAT_COMMANDS = { me = true, msg = true }

--- The message that has passed the first handler, and has not reached the last.
---@type {name: string, text: string}?
local under_way
local first_handler, last_handler

---@param name string
---@param text string
local function record_private(name, text)
	if settings.record_private_chat then
		recording.send('{"type":"chat","id":?,"text":?,"audience":"staff"}', { name, text })
	end
end

--- Records the message that another mod has taken over, if there is one. Call this on each step.
function chat.record_taken_message()
	local message = under_way
	under_way = nil
	if message then
		record_private(message.name, message.text)
	end
end

---@param handler function
---@param place integer
local function move_handler(handler, place)
	local handlers = core.registered_on_chat_messages
	for index, each in ipairs(handlers) do
		if each == handler then
			table.insert(handlers, place, table.remove(handlers, index))
			return
		end
	end
end

---@param name string
---@param text string
local function on_any_message(name, text)
	-- A mod can register a handler at any time.
	move_handler(last_handler, #core.registered_on_chat_messages)
	chat.record_taken_message()
	-- The server's own terminal chats under a name too, but is no player.
	if not core.get_player_by_name(name) then
		return
	end
	local command = text:match("^%s*/(%S*)")
	if not command then
		under_way = { name = name, text = text }
	elseif CHAT_COMMANDS[command] then
		record_private(name, text)
	elseif core.registered_chatcommands[command] then
		-- An unknown command is left out, since it may be a password that lacks the space before it.
		recording.send('{"type":"event","kind":"command","id":?,"text":?,"audience":"staff"}', { name, "/" .. command })
	end
end

---@param name string
---@param text string
local function on_untaken_message(name, text)
	if not under_way then
		return
	end
	under_way = nil
	if core.get_player_privs(name).shout then
		recording.send('{"type":"chat","id":?,"text":?}', { name, text })
	else
		recording.send('{"type":"chat","id":?,"text":?,"cancelled":true}', { name, text })
	end
end

function chat.start()
	first_handler = recording.callback("chat", on_any_message)
	last_handler = recording.callback("chat", on_untaken_message)
	core.register_on_chat_message(first_handler)
	core.register_on_chat_message(last_handler)
	move_handler(first_handler, 1)
end

--- Call this on each step, since a mod may have put its own handler in front.
function chat.stay_first()
	move_handler(first_handler, 1)
end

return chat
