-- A Wireshark dissector for XRL, XORP's remote calls: frames and the finder's link on TCP, and the
-- files that `xrl capture` writes. For Lua 5.2 to 5.4. See libxipc's docs/monitoring.md.
--
-- Each of the three formats has a reader that fills in a message: its kind, id, method, atoms and
-- so on. Pairing and showing are then the same for all.

local xrl = Proto("xrl", "XORP Resource Locator")
local capture = Proto("xrl_capture", "XRL Capture Record")

-- A longer frame is taken for damage, since waiting for its end would hide all that follows.
local MAX_FRAME_SIZE = 64 * 1024 * 1024
-- Wireshark gives up on a packet whose tree is too deep or has too many items.
local MAX_NESTING, MAX_ATOMS = 64, 20000
local MAX_SUMMARY_SIZE = 200
local FINDER_PORT = 19999

local KEEPALIVE, KEEPALIVE_ANSWER, CALL, REPLY, GIVE_UP, FORGET_KEY, BIND = 0, 1, 2, 3, 4, 5, 6
local DROPPED = 256
local KINDS = {
  [KEEPALIVE] = "Keepalive", [KEEPALIVE_ANSWER] = "Keepalive answer",
  [CALL] = "Call", [REPLY] = "Reply", [GIVE_UP] = "Give up", [FORGET_KEY] = "Forget key",
  [BIND] = "Bind", [DROPPED] = "Dropped",
}

local OKAY = 100
local CODES = {
  [OKAY] = "Okay", [101] = "Bad argument(s)", [102] = "Command failed",
  [200] = "Finder not present/ready", [201] = "Resolve failed", [202] = "No such method",
  [210] = "Transport failed", [211] = "Reply timed out", [212] = "Transient transport failure",
  [220] = "Internal error", [230] = "Aborted", [231] = "Bad reply",
}

-- A short frame's first byte.
local SHORT_KINDS = { [0xC1] = CALL, [0xC2] = REPLY }
local SHORT_HEADER_SIZE, LARGEST_BINDING = 8, 1024

local fields = {
  kind = ProtoField.uint16("xrl.kind", "Kind", base.DEC, KINDS),
  id = ProtoField.uint64("xrl.id", "Id"),
  family = ProtoField.string("xrl.family", "Family"),
  watched = ProtoField.string("xrl.watched", "Watched target"),
  outgoing = ProtoField.bool("xrl.outgoing", "The watched target is the caller"),
  peer = ProtoField.string("xrl.peer", "Peer"),
  target = ProtoField.string("xrl.target", "Target"),
  method = ProtoField.string("xrl.method", "Method"),
  number = ProtoField.uint8("xrl.number", "Number in the short form"),
  key = ProtoField.string("xrl.key", "Method key"),
  code = ProtoField.uint32("xrl.error.code", "Code", base.DEC, CODES),
  note = ProtoField.string("xrl.error.note", "Note"),
  omitted = ProtoField.uint64("xrl.omitted", "Bytes of values left out"),
  dropped = ProtoField.uint64("xrl.dropped", "Records dropped"),
  call_in = ProtoField.framenum("xrl.call_in", "Call in", base.NONE, frametype.REQUEST),
  reply_in = ProtoField.framenum("xrl.reply_in", "Reply in", base.NONE, frametype.RESPONSE),
  time = ProtoField.relative_time("xrl.time", "Response time"),
  arg = ProtoField.string("xrl.arg", "Argument"),
  member = ProtoField.string("xrl.arg.member", "Member"),
  name = ProtoField.string("xrl.arg.name", "Name"),
  type = ProtoField.string("xrl.arg.type", "Type"),
  prefix_length = ProtoField.uint8("xrl.arg.prefix_length", "Prefix length"),
}

local function notice(name, text, group, severity)
  return ProtoExpert.new("xrl." .. name, text, expert.group[group], expert.severity[severity])
end

local notices = {
  error = notice("error", "The call failed", "RESPONSE_CODE", "WARN"),
  malformed = notice("malformed", "Malformed", "MALFORMED", "ERROR"),
  incomplete = notice("incomplete", "Not all of the message is shown", "UNDECODED", "WARN"),
  gap = notice("gap", "Messages are missing here", "SEQUENCE", "WARN"),
}
xrl.experts = notices

---------------------------------------------------------------------------------------------------
-- Text

local HEX, ESCAPED = {}, {}
for byte = 0, 255 do
  HEX[string.char(byte)] = string.format("%02x", byte)
  ESCAPED[string.char(byte)] = string.format("\\x%02x", byte)
end

-- All of a peer's text passes through here, so that it cannot steer a terminal or forge a line.
local function printable(text) return (text:gsub("[^ -~]", ESCAPED)) end

local function unescape(text)
  return (text:gsub("%+", " "):gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end))
end

-- An instance is named CLASS-RANDOM@ADDRESS.
local function class_of(name) return name:match("^(.+)%-%x+@") or name end

-- The family, the target or its address, the method, and the arguments.
local function split_xrl(text) return text:match("^([^:/]*)://([^/]*)/([^?]*)%??(.*)") end

---------------------------------------------------------------------------------------------------
-- Types. A value goes from the wire to text, and from text to its field. So the finder's atoms,
-- which travel as text, get the same fields as the others.

-- Addresses are written here, since Wireshark would put in host names if it resolves them.
local function ipv4_text(range) return table.concat({ range:raw():byte(1, 4) }, ".") end

local function ipv6_text(range)
  if range:raw():sub(1, 12) == ("\0"):rep(10) .. "\255\255" then
    return "::ffff:" .. ipv4_text(range:range(12, 4))
  end
  local text = ":"
  for at = 0, 14, 2 do text = text .. string.format("%x:", range:range(at, 2):uint()) end
  for zeros = 8, 2, -1 do
    local before, after = text:match("^(.-):" .. ("0:"):rep(zeros) .. "(.*)")
    if before then return before:sub(2) .. "::" .. after:sub(1, -2) end
  end
  return text:sub(2, -2)
end

local function prefix_text(address_text)
  return function(range) return address_text(range) .. "/" .. range:raw():byte(-1) end
end

local function number_text(getter)
  return function(range) return tostring(range[getter](range)) end
end

local function real_text(range)
  local short = string.format("%.15g", range:float())
  return tonumber(short) == range:float() and short or string.format("%.17g", range:float())
end

local function bool_text(range) return tostring(range:uint() ~= 0) end

-- Each `to_` function gives nil for text that is no such value.

local function to_integer(least, most)
  return function(text)
    local number = text:find("^%-?%d+$") and tonumber(text)
    return number and number >= least and number <= most and number or nil
  end
end

local function to_matching(pattern, convert)
  return function(text) return text:match(pattern) and convert(text:match(pattern)) end
end

local function to_real(text)
  local special = { inf = math.huge, ["-inf"] = -math.huge, nan = 0 / 0, ["-nan"] = 0 / 0 }
  return tonumber(text) or special[text:lower()]
end

local function to_bool(text) return ({ ["true"] = true, ["false"] = false })[text] end

local to_u32, to_octet = to_integer(0, 2 ^ 32 - 1), to_integer(0, 255)
local to_i32 = to_integer(-2 ^ 31, 2 ^ 31 - 1)
local to_i64, to_u64 = to_matching("^%-?%d+$", Int64.new), to_matching("^%d+$", UInt64.new)
local to_ipv4 = to_matching("^%d+%.%d+%.%d+%.%d+%f[/\0]", Address.ip)
local to_ipv6 = to_matching("^%x*:[%x:.]+%f[/\0]", Address.ipv6)
local to_mac = to_matching("^" .. ("%x%x?"):rep(6, ":") .. "$", Address.ether)

-- In the order of their numbers. A type with no size has its length in front, and is its own text.
local TYPES = {
  { name = "i32", size = 4, text = number_text("int"), value = to_i32, field = "int32" },
  { name = "u32", size = 4, text = number_text("uint"), value = to_u32, field = "uint32" },
  { name = "ipv4", size = 4, text = ipv4_text, value = to_ipv4, field = "ipv4" },
  { name = "ipv4net", size = 5, text = prefix_text(ipv4_text), value = to_ipv4, field = "ipv4" },
  { name = "ipv6", size = 16, text = ipv6_text, value = to_ipv6, field = "ipv6" },
  { name = "ipv6net", size = 17, text = prefix_text(ipv6_text), value = to_ipv6, field = "ipv6" },
  { name = "mac", value = to_mac, field = "ether" },
  { name = "txt", value = printable, field = "string" },
  { name = "list", value = to_u32, field = "uint32", label = "Members" },
  { name = "bool", size = 1, text = bool_text, value = to_bool, field = "bool" },
  { name = "binary", value = tostring, field = "bytes" },
  { name = "i64", size = 8, text = number_text("int64"), value = to_i64, field = "int64" },
  { name = "u64", size = 8, text = number_text("uint64"), value = to_u64, field = "uint64" },
  { name = "fp64", size = 8, text = real_text, value = to_real, field = "double" },
}
local TYPE_NAMED = {}
for _, type in ipairs(TYPES) do
  TYPE_NAMED[type.name] = type
  fields[type.name] = ProtoField[type.field]("xrl.arg." .. type.name, type.label or "Value")
end
xrl.fields = fields
local TXT, LIST, BINARY = TYPE_NAMED.txt, TYPE_NAMED.list, TYPE_NAMED.binary

---------------------------------------------------------------------------------------------------
-- Reading. An atom has a name, a type and a range, and then text, members or no value.

-- Ends the reading of a message. What was read so far is still shown.
local function give_up(reason, kind)
  error({ reason = reason, notice = kind or notices.malformed })
end

local Reader = { atoms_read = 0 }
Reader.__index = Reader

function Reader:left() return self.stop - self.at end

function Reader:take(size)
  if size > self:left() then give_up("a value runs past the end") end
  self.at = self.at + size
  return self.tvb(self.at - size, size)
end

function Reader:uint(size) return self:take(size):uint() end

function Reader:text(size) return self.tvb:raw(self:take(size):offset(), size) end

function Reader:admit_atom(depth)
  self.atoms_read = self.atoms_read + 1
  if self.atoms_read > MAX_ATOMS then
    give_up("only the first " .. MAX_ATOMS .. " atoms are shown", notices.incomplete)
  elseif depth > MAX_NESTING then
    give_up("only " .. MAX_NESTING .. " levels of lists are shown", notices.incomplete)
  end
end

function Reader:label()
  local tag = self:uint(1)
  return { tag = tag, name = tag >= 0x80 and self:text(self:uint(2)) or "" }
end

-- In the short form, the label has come before.
function Reader:atom(atoms, depth, label)
  self:admit_atom(depth)
  local start = self.at
  label = label or self:label()
  local tag, name = label.tag, label.name
  local type = TYPES[tag % 0x40] or give_up("an atom has the unknown type " .. tag % 0x40)
  local atom, count = { name = name, type = type }, 0
  if tag % 0x80 >= 0x40 then
    if type == LIST then
      atom.members, count = {}, self:uint(4)
    else
      atom.text = type.size and type.text(self:take(type.size)) or self:text(self:uint(4))
    end
  end
  atom.range = self.tvb(start, self.at - start)
  atoms[#atoms + 1] = atom
  for _ = 1, count do
    self:atom(atom.members, depth + 1)
    atom.range = self.tvb(start, self.at - start)
  end
end

function Reader:atom_count()
  if self:uint(1) ~= 0xCC then give_up("the payload is not an argument list") end
  return self:uint(3)
end

function Reader:atoms(atoms, count, labels)
  for i = 1, count do self:atom(atoms, 0, labels and labels[i]) end
  return atoms
end

function Reader:last_atoms(atoms, count, labels)
  self:atoms(atoms, count, labels)
  if self:left() > 0 then give_up(self:left() .. " bytes follow the last atom") end
end

function Reader:text_atom(atoms, text, range, depth)
  self:admit_atom(depth)
  local name, type_name, equals, value = text:match("^([^:=]*):([^=]*)(=?)(.*)")
  local type = TYPE_NAMED[type_name] or give_up("an atom has no known type")
  local atom = { name = name, type = type, range = range }
  atoms[#atoms + 1] = atom
  if equals == "" then return end
  if type ~= LIST then
    atom.text = unescape(value)
    return
  end
  atom.members = {}
  -- Only a list inside a list is escaped as a whole.
  for member in (depth > 0 and unescape(value) or value):gmatch("[^,]+") do
    self:text_atom(atom.members, member, range, depth + 1)
  end
end

local function values_by_name(atoms)
  local values = {}
  for _, atom in ipairs(atoms) do values[atom.name] = atom.text end
  return values
end

local function take_xrl(message, text)
  local _, address, keyed = split_xrl(text)
  if not keyed then give_up("the call does not start with an XRL") end
  local method, key = keyed:match("^(.*)%-([^-/]*)$")
  message.target, message.keyed = address, keyed
  message.method, message.key = method or keyed, key
end

local function read_binding(reader, message)
  local binding = { xrl = message.note, labels = {} }
  message.id, message.note = nil, nil
  if #binding.xrl + reader:left() > LARGEST_BINDING then give_up("the binding is too large") end
  while reader:left() > 0 do table.insert(binding.labels, reader:label()) end
  if binding.xrl ~= "" then take_xrl(message, binding.xrl) end
  message.binding = binding
end

local function read_short_frame(reader, message, binding)
  message.family, message.kind, message.number = "stcp", SHORT_KINDS[reader:uint(1)], reader:uint(1)
  reader:take(2)
  message.id = to_u64(tostring(reader:uint(4)))
  if message.kind == CALL then take_xrl(message, binding.xrl) else message.code = OKAY end
  reader:last_atoms(message.atoms, #binding.labels, binding.labels)
end

local function read_frame(reader, message)
  reader:take(6)
  message.family, message.id = "stcp", to_u64(tostring(reader:uint(4)))
  local flags = reader:uint(1)
  message.kind = reader:uint(1)
  local code, note_size, payload_size = reader:uint(4), reader:uint(4), reader:uint(4)
  if not KINDS[message.kind] then give_up("the kind of frame is unknown") end
  if note_size + payload_size > MAX_FRAME_SIZE then give_up("the frame claims over 64 MiB") end
  if message.kind == REPLY then message.code = code end
  message.note = reader:text(note_size)
  if message.kind == BIND then
    message.number = flags
    return read_binding(reader, message)
  end
  if message.kind ~= CALL and payload_size == 0 then return end

  local count = reader:atom_count()
  if message.kind == CALL then
    local first = reader:atoms({}, math.min(count, 1))[1]
    take_xrl(message, first and first.type == TXT and first.text or "")
    count = count - 1
  end
  reader:last_atoms(message.atoms, count)
end

local function read_finder_text(reader, message)
  message.family = "finder"
  local kind, id, data =
    reader:text(reader:left()):match("^Finder 0%.2\nMsgType ([xr])\nSeqNo (%d+)\nMsgData (.*)")
  if not kind then give_up("the header is not the finder's") end
  message.kind, message.id = kind == "x" and CALL or REPLY, to_u64(id)

  local values
  if message.kind == CALL then
    message.target, message.method, values = select(2, split_xrl(data))
    if not values then give_up("the call has no XRL") end
  else
    local code, note
    code, note, values = data:match("^(%d+) / ?([^\n]*)\n?(.*)")
    message.code = code and to_u32(code) or give_up("the reply has no code")
    message.note = unescape(note)
  end
  for at, text in values:gmatch("()([^&]+)") do
    local start = reader.stop - #values + at - 1
    if reader.is_cut and start + #text == reader.stop then return end
    reader:text_atom(message.atoms, text, reader.tvb(start, #text), 0)
  end
end

local function read_finder_message(reader, message)
  reader:take(4)
  read_finder_text(reader, message)
end

local function read_record(reader, message)
  local facts = values_by_name(reader:atoms({}, reader:atom_count()))
  for _, name in ipairs({ "watched", "peer", "family", "method", "note", "interface" }) do
    message[name] = facts[name]
  end
  for _, name in ipairs({ "id", "omitted", "dropped" }) do
    message[name] = to_u64(facts[name] or "")
  end
  message.code, message.outgoing = to_u32(facts.code or ""), to_bool(facts.outgoing or "")
  message.nanoseconds = to_integer(-1e18, 1e18)(facts.nanoseconds or "")
  message.kind = message.dropped and DROPPED or message.code and REPLY or CALL
  if not message.dropped then message.target = message.outgoing and facts.peer or facts.watched end
  reader:last_atoms(message.atoms, reader:atom_count())
end

-- Reads the message that has `size` bytes, of which the capture may hold fewer.
local function read_message(read, tvb, start, size, binding)
  local held = math.min(size, tvb:len() - start)
  local reader = { tvb = tvb, at = start, stop = start + held, is_cut = held < size }
  local message = { range = tvb(start, held), atoms = {} }
  local is_whole, fault = pcall(read, setmetatable(reader, Reader), message, binding)
  if not is_whole and type(fault) ~= "table" then error(fault, 0) end
  message.fault = fault
  if reader.is_cut then
    local reason = string.format("only %d of %d bytes are here", held, size)
    message.fault = { reason = reason, notice = notices.incomplete }
  end
  return message
end

---------------------------------------------------------------------------------------------------
-- Pairing. The first pass sees the packets in order, and notes for later passes what it learns.

local unanswered -- Lists of exchanges, by their caller and id.
local exchanges -- Exchanges, by the packet, kind and id of either message.
local owners -- Targets, by their keyed methods.

local bindings -- What each number stands for now, by the way that it travels and the number.
local bindings_used -- What it stood for in a short frame, by the packet, way and header.

function xrl.init() unanswered, exchanges, owners, bindings, bindings_used = {}, {}, {}, {}, {} end

-- Nil unless a short frame starts with these bytes, and the capture has its binding.
local function binding_for(header, pinfo, way)
  if header:find("^\194\0\0\0") then return { labels = {} } end
  local place = table.concat({ pinfo.number, way, header }, " ")
  if not pinfo.visited then bindings_used[place] = bindings[way .. " " .. header:byte(2)] end
  return bindings_used[place]
end

-- A frame names only an address. Whose it is shows when the finder hands out the method's key.
local function learn_owner(exchange, reply)
  local owner = select(2, split_xrl(exchange.subject or ""))
  local answer = owner and reply.atoms[1] or {}
  if answer.name == "resolved_xrl_method_name" and answer.text then owners[answer.text] = owner end
  for _, resolution in ipairs(answer.name == "resolutions" and answer.members or {}) do
    local keyed = select(3, split_xrl(resolution.text or ""))
    if keyed then owners[keyed] = owner end
  end
end

local function begin_exchange(call, pinfo)
  return {
    call_in = pinfo.number, began = pinfo.abs_ts,
    method = call.method, target = owners[call.keyed] or call.target,
    subject = call.family == "finder" and values_by_name(call.atoms).xrl or nil,
  }
end

-- Of the calls that have one id, takes the one that began nearest that time, or else the last.
local function take_call(calls, began)
  local best = #calls
  for i = began and 1 or #calls, #calls - 1 do
    if math.abs(calls[i].began - began) < math.abs(calls[best].began - began) then best = i end
  end
  return table.remove(calls, best)
end

-- `forward` names the way that the message travels, and `back` the opposite way.
local function pair(message, pinfo, forward, back, began)
  if not message.id or message.kind == GIVE_UP or message.kind == FORGET_KEY then return end
  local id, asks = tostring(message.id), message.kind == CALL or message.kind == KEEPALIVE
  -- A libxipc target answers a greeting with a keepalive answer that has the first call's id.
  if message.kind == KEEPALIVE or message.kind == KEEPALIVE_ANSWER then id = "keepalive " .. id end
  local place = table.concat({ pinfo.number, tostring(asks), id }, " ")
  local key = (asks and forward or back) .. " " .. id
  if not pinfo.visited and asks then
    exchanges[place] = begin_exchange(message, pinfo)
    unanswered[key] = began and unanswered[key] or {}
    table.insert(unanswered[key], exchanges[place])
  elseif not pinfo.visited and unanswered[key] then
    exchanges[place] = take_call(unanswered[key], began)
    if #unanswered[key] == 0 then unanswered[key] = nil end
    exchanges[place].reply_in = pinfo.number
    learn_owner(exchanges[place], message)
  end

  local exchange = exchanges[place]
  if not exchange then return end
  message.method, message.target = exchange.method, exchange.target
  if asks then
    message.reply_in = exchange.reply_in
  else
    message.call_in = exchange.call_in
    -- Lua gets a packet's time as a float, which is exact only to microseconds.
    local microseconds = math.floor((pinfo.abs_ts - exchange.began) * 1e6 + 0.5)
    message.nanoseconds = message.nanoseconds or microseconds * 1000
  end
end

---------------------------------------------------------------------------------------------------
-- Showing

local function value_text(atom)
  if not atom.members then
    return atom.type == BINARY and (atom.text or ""):gsub(".", HEX) or printable(atom.text or "")
  end
  local texts = {}
  for i, member in ipairs(atom.members) do texts[i] = value_text(member) end
  return "[" .. table.concat(texts, ",") .. "]"
end

local function show_value(item, tvb, atom)
  local text, range = atom.members and tostring(#atom.members) or atom.text, atom.range
  local value = text and atom.type.value(text)
  if value == nil then return end
  -- Wireshark takes the size of a field of bytes from its range.
  if atom.type == BINARY then range = tvb(range:offset() + range:len() - #text, #text) end
  item:add(fields[atom.type.name], range, value)
  local prefix_length = atom.type.name:find("net$") and to_octet(text:match("/(.*)") or "")
  if prefix_length then item:add(fields.prefix_length, range, prefix_length) end
end

-- Returns "name=value". A member that has no name goes by that of its list.
local function show_atom(tree, tvb, atom, list_name)
  local name = atom.name == "" and list_name or printable(atom.name)
  local text = name
  if atom.members and list_name then
    text = name .. "=[...]" -- Else each level would repeat all that is below it.
  elseif atom.members or atom.text then
    text = name .. "=" .. value_text(atom)
  end
  local item = tree:add(list_name and fields.member or fields.arg, atom.range, text)
  if atom.name ~= "" then item:add(fields.name, atom.range, name) end
  item:add(fields.type, atom.range, atom.type.name)
  show_value(item, tvb, atom)
  for _, member in ipairs(atom.members or {}) do show_atom(item, tvb, member, name:sub(1, 64)) end
  return text
end

local function show_facts(item, message)
  message.target = message.target and class_of(message.target)
  for _, name in ipairs({ "kind", "id", "family", "watched", "outgoing", "peer", "target", "method",
                          "key", "number", "code", "note", "omitted", "dropped" }) do
    local value = message[name]
    if value ~= nil and value ~= "" then
      item:add(fields[name], message.range, type(value) == "string" and printable(value) or value)
    end
  end
  for _, name in ipairs({ "call_in", "reply_in" }) do
    if message[name] then item:add(fields[name], message[name]):set_generated() end
  end
  if message.nanoseconds then
    local fraction = math.fmod(message.nanoseconds, 1000000000)
    local seconds = math.floor((message.nanoseconds - fraction) / 1e9 + 0.5)
    item:add(fields.time, NSTime.new(seconds, fraction)):set_generated()
  end
end

-- A packet may hold many messages, and TCP may hand them over in more than one part.
local function summarise(item, pinfo, summary)
  if #summary > MAX_SUMMARY_SIZE then summary = summary:sub(1, MAX_SUMMARY_SIZE) .. "..." end
  item:set_text("XRL, " .. summary)
  if tostring(pinfo.cols.protocol) == "XRL" then
    pinfo.cols.info:append("; " .. summary)
  else
    pinfo.cols.protocol:set("XRL")
    pinfo.cols.info:set(summary)
  end
end

local function show_message(tree, tvb, pinfo, message)
  local item = tree:add(xrl, message.range)
  local words = { KINDS[message.kind] or "Message" }
  local function remark(kind, text)
    item:add_proto_expert_info(kind, text)
    words[#words + 1] = "[" .. text .. "]"
  end

  show_facts(item, message)
  if message.method then words[2] = printable(message.method) end
  if message.code and message.code ~= OKAY then
    local note = (message.note or "") ~= "" and ": " .. printable(message.note) or ""
    remark(notices.error, message.code .. " " .. (CODES[message.code] or "Unknown error") .. note)
  end
  if message.dropped then remark(notices.gap, tostring(message.dropped) .. " records lost") end
  if message.omitted then
    remark(notices.incomplete, tostring(message.omitted) .. " bytes of values are left out")
  end
  if message.fault then remark(message.fault.notice, message.fault.reason) end
  for _, atom in ipairs(message.atoms) do words[#words + 1] = show_atom(item, tvb, atom) end
  summarise(item, pinfo, table.concat(words, " "))
end

---------------------------------------------------------------------------------------------------
-- The records of `xrl capture`, whose packets name this dissector

function capture.dissector(tvb, pinfo, tree)
  local message = read_message(read_record, tvb, 0, tvb:reported_len())
  -- Files that were merged repeat interface numbers and ids. A reply also tells when its call was.
  local way = table.concat({ message.watched or "", message.interface or "", tostring(message.outgoing) }, " ")
  pair(message, pinfo, way, way, pinfo.abs_ts - (message.nanoseconds or 0) / 1e9)
  show_message(tree, tvb, pinfo, message)

  local from, to = message.peer or "", message.watched or ""
  if message.outgoing ~= (message.kind == REPLY) then from, to = to, from end
  pinfo.cols.src:set(printable(from))
  pinfo.cols.dst:set(printable(to))
  return tvb:len()
end

---------------------------------------------------------------------------------------------------
-- TCP

-- A message starts with its `mark`, and its size is known once as many bytes as `header` are here.
local FRAMINGS = {
  {
    mark = "STCP\1\1", header = "STCP\1\1" .. ("\0"):rep(18), read = read_frame,
    size = function(tvb, at)
      local body_size = tvb(at + 16, 4):uint() + tvb(at + 20, 4):uint()
      return 24 + (body_size <= MAX_FRAME_SIZE and body_size or 0)
    end,
  },
  {
    mark = "\0[\0\1]..Finder 0%.2\n", header = "\0\0\0\0Finder 0.2\n", read = read_finder_message,
    size = function(tvb, at) return 4 + tvb(at, 4):uint() end,
  },
}

-- XORP sends a finder message's length in a segment of its own, which nothing marks as ours. So on
-- another port than the usual, or in mid-stream, the first message that we see has none.
local function starts_without_length(data) return data:find("^Finder 0%.2\nMsgType ") ~= nil end

local function next_mark(data, from)
  local first
  for _, framing in ipairs(FRAMINGS) do
    local found = data:find(framing.mark, from + 1)
    if found then first = math.min(first or found, found - 1) end
  end
  return first
end

-- The framing that starts at this offset, or that may if the data ends too soon to tell.
local function framing_at(data, at)
  for _, framing in ipairs(FRAMINGS) do
    local start = data:sub(at + 1, at + #framing.header)
    if (start .. framing.header:sub(#start + 1)):find("^" .. framing.mark) then return framing end
  end
end

local function skip_to_next_message(tree, tvb, pinfo, data, from)
  local at = next_mark(data, from + 1) or math.max(from + 1, #data - #FRAMINGS[2].header)
  while at < #data and not framing_at(data, at) do at = at + 1 end
  local item = tree:add(xrl, tvb(from, at - from))
  local text = (at - from) .. " bytes outside any whole message"
  item:add_proto_expert_info(notices.gap, text)
  summarise(item, pinfo, "[" .. text .. "]")
  return at
end

local function dissect_stream(tvb, pinfo, tree)
  local source = tostring(pinfo.src) .. " " .. pinfo.src_port
  local destination = tostring(pinfo.dst) .. " " .. pinfo.dst_port
  local data, at = tvb:raw(), 0
  local can_wait = pinfo.can_desegment > 0 and #data == tvb:reported_len()
  local way = source .. " " .. destination

  local function take_message(read, size, binding)
    local message = read_message(read, tvb, at, size, binding)
    if message.binding and not pinfo.visited then
      bindings[way .. " " .. message.number] = message.binding
    end
    pair(message, pinfo, way, destination .. " " .. source)
    show_message(tree, tvb, pinfo, message)
    at = at + size
  end

  if starts_without_length(data) then
    -- The text has no NUL, and the next message's length starts with one.
    take_message(read_finder_text, (data:find("\0", 1, true) or tvb:reported_len() + 1) - 1)
  end
  while at < #data do
    local framing, left = framing_at(data, at), #data - at
    local size = framing and left >= #framing.header and framing.size(tvb, at)
    local binding
    if SHORT_KINDS[data:byte(at + 1)] then
      local header = data:sub(at + 1, at + SHORT_HEADER_SIZE)
      binding = #header == SHORT_HEADER_SIZE and binding_for(header, pinfo, way)
      framing = (binding or #header < SHORT_HEADER_SIZE) and { read = read_short_frame }
      size = binding and SHORT_HEADER_SIZE + tvb(at + 2, 2):uint()
    end
    if framing and can_wait and (not size or size > left) then
      pinfo.desegment_offset = at
      pinfo.desegment_len = size and size - left or DESEGMENT_ONE_MORE_SEGMENT
      break
    elseif size then
      take_message(framing.read, size, binding)
    else
      at = skip_to_next_message(tree, tvb, pinfo, data, at)
    end
  end
  return #data
end

-- Takes the whole connection once a segment of it shows a message.
local function recognise(tvb, pinfo, tree)
  local data = tvb:raw()
  local is_finder_length = pinfo.match_uint == FINDER_PORT and data:find("^\0[\0\1]..$")
  if not (is_finder_length or starts_without_length(data) or next_mark(data, 0)) then
    return false
  end
  pinfo.conversation = xrl
  dissect_stream(tvb, pinfo, tree)
  return true
end

-- Wireshark gives the finder's port to DNP3 over TLS, ahead of any heuristic. So we take the port,
-- and leave what is not ours to the heuristics, among which is that of TLS.
function xrl.dissector(tvb, pinfo, tree)
  if pinfo.match_uint ~= FINDER_PORT then return dissect_stream(tvb, pinfo, tree) end
  return recognise(tvb, pinfo, tree) and tvb:len() or 0
end

xrl:register_heuristic("tcp", recognise)
DissectorTable.get("tcp.port"):add(FINDER_PORT, xrl)
