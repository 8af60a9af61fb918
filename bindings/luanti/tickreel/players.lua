-- Records who is there, where they are, and what they do to the world.

local import = ...
---@type Recording
local recording = import("recording")
---@type Settings
local settings = import("settings")

---@class Players
local players = {}

--- The engine can flag every packet of a player who moves too fast, so each kind of flag is recorded once a second.
local CHEAT_REPEAT_TICKS = recording.TICK_RATE

--- The last tick on which each kind of flag was recorded, for each player.
---@type table<string, table<string, integer>>
local flagged = {}
local public_channel, staff_channel
local positions_tick = -1

--- Whether the public may not know where this player is. Mods hide a moderator by making them invisible or tiny.
---@param player table
---@return boolean
local function is_hidden(player)
	if settings.private_places then
		return true
	end
	local properties = player:get_properties()
	return not properties.is_visible or properties.visual_size.x == 0 or properties.visual_size.y == 0
end

--- The engine is left-handed with y up, so seen from above its +x is right and its +z is up. Its yaw is anticlockwise
--- from +z, and its pitch is positive downwards.
---@param player table
---@return Position
local function position_of(player)
	local place = player:get_pos()
	return {
		id = player:get_player_name(),
		x = place.x,
		y = place.z,
		z = place.y,
		yaw = (player:get_look_horizontal() + math.pi / 2) % (2 * math.pi),
		pitch = -player:get_look_vertical(),
		health = player:get_hp(),
	}
end

local had_public, had_staff = false, false

--- Call this on each step.
function players.record_positions()
	local tick = recording.advance()
	if tick == positions_tick then
		return
	end
	positions_tick = tick
	local public, staff = {}, {}
	for _, player in ipairs(core.get_connected_players()) do
		table.insert(is_hidden(player) and staff or public, position_of(player))
	end
	-- A list is shown until the next one, so one empty list follows the last player.
	if had_public or #public > 0 then
		recording.native.positions(public_channel, public)
	end
	if had_staff or #staff > 0 then
		recording.native.positions(staff_channel, staff)
	end
	had_public, had_staff = #public > 0, #staff > 0
end

--- Records something that `actor` did at a place, if they are a player on the server.
---@param kind string
---@param actor table?
---@param what string
---@param place {x: number, y: number, z: number}
local function record_deed(kind, actor, what, place)
	-- Machines of other mods dig with a stand-in for their owner, which may lack any method.
	local name = actor and actor.get_player_name and actor:get_player_name()
	if actor and name and actor == core.get_player_by_name(name) then
		local text = what .. " at " .. core.pos_to_string(vector.round(place))
		local audience = is_hidden(actor) and "staff"
		recording.send('{"type":"event","kind":?,"id":?,"text":?,"audience":?}', { kind, name, text, audience })
	end
end

---@param player table
local function on_join(player)
	-- A name is an account in Luanti, and never changes.
	local name = player:get_player_name()
	flagged[name] = {}
	recording.send('{"type":"join","id":?,"name":?}', { name, name })
end

---@param player table
---@param has_timed_out boolean
local function on_leave(player, has_timed_out)
	local name = player:get_player_name()
	flagged[name] = nil
	recording.send('{"type":"leave","id":?,"reason":?}', { name, has_timed_out and "timed out" or false })
end

---@param player table
---@param reason {type: string}?
local function on_death(player, reason)
	record_deed("death", player, reason and reason.type or "unknown", player:get_pos())
end

---@param player table
---@param cheat {type: string}
local function on_cheat(player, cheat)
	local name, tick = player:get_player_name(), recording.advance()
	local last = flagged[name]
	if last and tick >= (last[cheat.type] or -math.huge) + CHEAT_REPEAT_TICKS then
		last[cheat.type] = tick
		recording.send('{"type":"event","kind":"anticheat","id":?,"text":?,"audience":"staff"}', { name, cheat.type })
	end
end

--- Call this once the recording has begun.
function players.add_channels()
	public_channel = recording.native.positions_channel("positions")
	staff_channel = recording.native.positions_channel("positions-staff", "staff")
end

function players.start()
	core.register_on_joinplayer(recording.callback("a join", on_join))
	core.register_on_leaveplayer(recording.callback("a leave", on_leave))
	core.register_on_dieplayer(recording.callback("a death", on_death))
	core.register_on_cheat(recording.callback("a flag of the anticheat", on_cheat))
	core.register_on_dignode(recording.callback("digging", function(place, node, digger)
		record_deed("dig", digger, node.name, place)
	end))
	core.register_on_placenode(recording.callback("placing", function(place, node, placer)
		record_deed("place", placer, node.name, place)
	end))
end

return players
