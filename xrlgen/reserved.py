"""Lower-case words that C++ or the usual system headers have taken.

The lists are fixed, and not probed, so that a stub has the same names on every machine. A word
added here would be renamed under programs that use it, so further macros go in system_macros.py.
"""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


KEYWORDS = words("""
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t
    char32_t char8_t class co_await co_return co_yield compl concept const const_cast consteval
    constexpr constinit continue contract_assert decltype default delete do double dynamic_cast
    else enum explicit export extern false float for friend goto if inline int long mutable
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public
    register reinterpret_cast requires return short signed sizeof static static_assert
    static_cast struct switch template this thread_local throw true try typedef typeid typename
    typeof union unsigned using virtual void volatile wchar_t while xor xor_eq
""")

OBJECT_MACROS = words("""
    d_fileno errno h_addr h_errno i386 icmp6_data16 icmp6_data32 icmp6_data8 icmp6_id
    icmp6_maxdelay icmp6_mtu icmp6_pptr icmp6_seq icmp_data icmp_gwaddr icmp_id icmp_ip
    icmp_lifetime icmp_mask icmp_nextmtu icmp_num_addrs icmp_otime icmp_pmvoid icmp_pptr
    icmp_radv icmp_rtime icmp_seq icmp_ttime icmp_void icmp_wpa ifa_broadaddr ifa_dstaddr
    ifc_buf ifc_req ifr_addr ifr_bandwidth ifr_broadaddr ifr_data ifr_dstaddr ifr_flags
    ifr_hwaddr ifr_ifindex ifr_map ifr_metric ifr_mtu ifr_name ifr_netmask ifr_newname ifr_qlen
    ifr_slave ip6_flow ip6_hlim ip6_hops ip6_nxt ip6_plen ip6_vfc linux math_errhandling
    mld_cksum mld_code mld_maxdelay mld_reserved mld_type nd_na_cksum nd_na_code
    nd_na_flags_reserved nd_na_type nd_ns_cksum nd_ns_code nd_ns_reserved nd_ns_type nd_ra_cksum
    nd_ra_code nd_ra_curhoplimit nd_ra_flags_reserved nd_ra_router_lifetime nd_ra_type
    nd_rd_cksum nd_rd_code nd_rd_reserved nd_rd_type nd_rs_cksum nd_rs_code nd_rs_reserved
    nd_rs_type rr_cksum rr_code rr_seqnum rr_type rt_mss s6_addr s6_addr16 s6_addr32 sa_handler
    sa_sigaction si_addr si_addr_lsb si_arch si_band si_call_addr si_fd si_int si_lower
    si_overrun si_pid si_pkey si_ptr si_status si_stime si_syscall si_timerid si_uid si_upper
    si_utime si_value sigev_notify_attributes sigev_notify_function st_atime st_ctime st_mtime
    stderr stdin stdout unix
""")

# These expand only before a parenthesis, so they endanger methods but not fields.
FUNCTION_MACROS = words("""
    alloca assert assert_perror be16toh be32toh be64toh clrbit howmany htobe16 htobe32 htobe64
    htole16 htole32 htole64 isclr isset issubnormal le16toh le32toh le64toh major makedev minor
    offsetof powerof2 pthread_cleanup_pop pthread_cleanup_pop_restore_np pthread_cleanup_push
    pthread_cleanup_push_defer_np roundup setbit setjmp sigmask sigsetjmp strdupa strndupa
    timeradd timerclear timercmp timerisset timersub va_arg va_copy va_end va_start
""")
