-- A mod for the benchmark: times each step of the server, and the mods' part of it.

local intervals, work, began = {}, {}, nil

local function begin_step()
	local now = core.get_us_time()
	intervals[#intervals + 1] = began and (now - began) / 1000
	began = now
end

core.register_globalstep(begin_step)
table.insert(core.registered_globalsteps, 1, table.remove(core.registered_globalsteps))
core.register_on_mods_loaded(function()
	core.register_globalstep(function()
		work[#work + 1] = (core.get_us_time() - began) / 1000
	end)
end)

--- The milliseconds of each step since the last call.
rawset(_G, "take_steps", function()
	local steps = { intervals = intervals, work = work }
	intervals, work = {}, {}
	return steps
end)
