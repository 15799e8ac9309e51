"""Lower-case macros of the compilers and of the headers of glibc, musl, Linux and libtirpc.

Unlike the words in reserved.py, these keep their spelling in the stubs, since programs without
those headers use it.
"""

from xrlgen.reserved import words

# Each expands to something that cannot be a member's name.
OBJECT_LIKE = words("""
    acpted_rply adv_timestamp adv_timeverf adv_xtimestamp adv_xtimeverf ar_results ar_vers
    arp_hln arp_hrd arp_op arp_pln arp_pro autofs_ptype_expire autofs_ptype_expire_direct
    autofs_ptype_expire_indirect autofs_ptype_expire_multi autofs_ptype_missing
    autofs_ptype_missing_direct autofs_ptype_missing_indirect des_buf des_data dq_bhardlimit
    dq_bsoftlimit dq_btime dq_curinodes dq_curspace dq_ihardlimit dq_isoftlimit dq_itime
    dq_valid facilitynames i_device_code icmp6_addrconf_managed icmp6_addrconf_other
    icmp6_datagram_len icmp6_hop_limit icmp6_identifier icmp6_ndiscreserved icmp6_override
    icmp6_pointer icmp6_router icmp6_router_pref icmp6_rt_lifetime icmp6_sequence
    icmp6_solicited icmp6_unused ifr_settings input_event_sec input_event_usec lirc_t mc68000
    mips no_argument noreturn nsaddr opaque optional_argument pn_data pn_e_data pn_e_orig_msg_id
    pn_e_res_id pn_e_status pn_e_submsg_id pn_orig_msg_id pn_status pn_submsg_id powerpc
    prioritynames re_errno re_lb re_vers re_why required_argument rip_nets rip_tracefile rj_vers
    rj_why rjcted_rply rm_call rm_reply rp_acpt rp_rjct rpc_createerr rpcb_highproc_2
    rpcb_highproc_3 rpcb_highproc_4 rpl_segaddr rpl_segdata rt0_type rt2_type si_perf_data
    si_perf_flags si_perf_type si_sys_private si_tid si_trapno sigev_notify_thread_id sparc
    ss_name ss_speed stats_ptr svc_fds tc_gen telcmds th_block th_code th_data th_msg th_stuff
    tsp_hopcnt tsp_time ut_addr ut_time ut_xtime ypbind2_addr ypbind2_bindinfo ypbind2_error
    ypbind2_port ypbind3_bindinfo ypbind3_error ypbind3_hi_vers ypbind3_lo_vers ypbind3_nconf
    ypbind3_servername ypbind3_svcaddr ypoldsetdom_addr ypoldsetdom_port ypsetdom3_hi_vers
    ypsetdom3_lo_vers ypsetdom3_nconf ypsetdom3_servername ypsetdom3_svcaddr ypsetdom_addr
    ypsetdom_port ypxfr_domain ypxfr_map ypxfr_ordernum ypxfr_owner
""")

FUNCTION_LIKE = words("""
    acos acosh arch_calc_vm_prot_bits asin asinh asprintf atan atan2 atanh audit_feature_valid
    auth_destroy auth_marshall auth_nextverf auth_refresh auth_unwrap auth_validate auth_wrap
    authsys_create authsys_create_default batadv_tp_is_error betoh16 betoh32 betoh64 bswap_16
    bswap_32 bswap_64 btodb bytes cap_valid carg cbrt ceil cimag cimagf cimagl clnt_abort
    clnt_call clnt_control clnt_destroy clnt_freeres clnt_geterr coda_f2i conj copysign cos cosh
    cproj creal crealf creall dadd dbtob ddiv dfma dgettext dirfd dmul dngettext dprintf dqoff
    dsqrt dsub ebt_among_wh_dst ebt_among_wh_src ebt_mac_wormhash_size erf erfc exp exp10 exp2
    expm1 f16add f16div f16fma f16mul f16sqrt f16sub f32add f32div f32fma f32mul f32sqrt f32sub
    f32xadd f32xdiv f32xfma f32xmul f32xsqrt f32xsub f64add f64div f64fma f64mul f64sqrt f64sub
    f64xadd f64xdiv f64xfma f64xmul f64xsqrt f64xsub fabs fadd fdim fdiv ffma floor fma fmax
    fmaximum fmaximum_mag fmaximum_mag_num fmaximum_num fmaxmag fmin fminimum fminimum_mag
    fminimum_mag_num fminimum_num fminmag fmod fmul fpclassify fprintf fread_unlocked frexp
    fromfp fromfpx fs_to_dq_blocks fsqrt fsub fwprintf fwrite_unlocked get_rpc_createerr gettext
    htonl htons hypot ilogb is_drop_point_hw isalnum isalnum_l isalpha isalpha_l isascii
    isascii_l isblank isblank_l iscanonical iscntrl iscntrl_l isdigit isdigit_l iseqsig isfinite
    isgraph isgraph_l isgreater isgreaterequal isinf isless islessequal islessgreater islower
    islower_l isnan isnormal isprint isprint_l ispunct ispunct_l issecure_mask issignaling
    isspace isspace_l isunordered isupper isupper_l iswdigit isxdigit isxdigit_l iszero ldexp
    letoh16 letoh32 letoh64 lgamma llogb llrint llround log log10 log1p log2 logb lrint lround
    mem_alloc mem_free mmc_ioc_cmd_set_data nearbyint nextafter nextdown nexttoward nextup
    ngettext ns_msg_base ns_msg_count ns_msg_end ns_msg_getflag ns_msg_id ns_msg_size
    ns_rr_class ns_rr_name ns_rr_rdata ns_rr_rdlen ns_rr_ttl ns_rr_type ns_t_mrr_p ns_t_qt_p
    ns_t_rr_p ns_t_udp_p ns_t_xfr_p ntohl ntohs obstack_1grow obstack_1grow_fast
    obstack_alignment_mask obstack_alloc obstack_base obstack_begin obstack_blank
    obstack_blank_fast obstack_chunk_size obstack_chunkfun obstack_copy obstack_copy0
    obstack_empty_p obstack_finish obstack_free obstack_freefun obstack_grow obstack_grow0
    obstack_init obstack_int_grow obstack_int_grow_fast obstack_make_room obstack_memory_used
    obstack_next_free obstack_object_size obstack_printf obstack_ptr_grow obstack_ptr_grow_fast
    obstack_room obstack_specify_allocation obstack_specify_allocation_with_arg pow printf
    pthread_equal remainder remquo rint round roundeven scalb scalbln scalbn signbit sigpause
    sin sinh snprintf sprintf sqrt sr_has_hmac svc_destroy svc_flags svc_freeargs svc_getargs
    svc_getcaller svc_getcaller_netbuf svc_getrpccaller svc_recv svc_reply svc_stat swprintf
    syslog tan tanh tcp_flag_word tcpoptstrip_set_bit tcpoptstrip_test_bit td_event_addset
    td_event_delset td_event_emptyset td_event_fillset td_eventisempty td_eventismember tgamma
    thrd_equal toascii toascii_l tolower tolower_l toupper toupper_l trunc ufromfp ufromfpx
    v4l2_fourcc v4l2_fourcc_be version_keepquiet vring_avail_event vring_used_event wprintf
    xdr_control xdr_destroy xdr_getbytes xdr_getlong xdr_getpos xdr_inline xdr_putbytes
    xdr_putlong xdr_rpcport xdr_rpcproc xdr_rpcprog xdr_rpcprot xdr_rpcvers xdr_setpos
    xt_ematch_foreach xt_entry_foreach
""")

# Each expands to another identifier. That does no harm until two members end up with one name.
_ALIASES = words("""
    adjtimex=___adjtimex64 adv_nickname=adv_int_u adv_winverf=adv_int_u aio_cancel64=aio_cancel
    aio_cancel=aio_cancel64 aio_error64=aio_error aio_error=aio_error64 aio_fsync64=aio_fsync
    aio_fsync=aio_fsync64 aio_read64=aio_read aio_read=aio_read64 aio_return64=aio_return
    aio_return=aio_return64 aio_suspend64=aio_suspend aio_suspend=aio_suspend64
    aio_write64=aio_write aio_write=aio_write64 aiocb64=aiocb alphasort64=alphasort
    alphasort=alphasort64 arpt_counters=xt_counters arpt_counters_info=xt_counters_info
    arpt_entry_target=xt_entry_target arpt_error_target=xt_error_target
    arpt_standard_target=xt_standard_target authsys_parms=authunix_parms blkcnt64_t=blkcnt_t
    cdev_t=dev_t cdev_t=u_quad_t creat64=creat creat=creat64 crypt_gensalt_r=crypt_gensalt_rn
    d_ino=d_fileno direct=dirent dirent64=dirent fallocate64=fallocate fallocate=fallocate64
    fcntl64=__fcntl_time64 fcntl=__fcntl_time64 fcntl=fcntl64 fgetpos64=fgetpos
    fgetpos=fgetpos64 flock64=flock fopen64=fopen fopen=fopen64 fpos64_t=fpos_t
    freopen64=freopen freopen=freopen64 fsblkcnt64_t=fsblkcnt_t fscrypt_policy=fscrypt_policy_v1
    fseeko64=fseeko fseeko=fseeko64 fsetpos64=fsetpos fsetpos=fsetpos64 fsfilcnt64_t=fsfilcnt_t
    fstat64=fstat fstat=fstat64 fstatat64=__fstatat64_time64 fstatat64=fstatat
    fstatat=__fstatat64_time64 fstatat=fstatat64 fstatfs64=fstatfs fstatfs=fstatfs64
    fstatvfs64=fstatvfs fstatvfs=fstatvfs64 ftello64=ftello ftello=ftello64
    ftruncate64=ftruncate ftruncate=ftruncate64 fts_children=fts64_children
    fts_close=fts64_close fts_open=fts64_open fts_read=fts64_read fts_set=fts64_set ftw64=ftw
    ftw=ftw64 getdents64=getdents getdirentries=getdirentries64 getrlimit64=getrlimit
    getrlimit=getrlimit64 glob64=glob glob64_t=glob_t globfree64=globfree
    guth_number_of_chunks=gauth_number_of_chunks ino64_t=ino_t ip6t_counters=xt_counters
    ip6t_counters_info=xt_counters_info ip6t_entry_match=xt_entry_match
    ip6t_entry_target=xt_entry_target ip6t_error_target=xt_error_target
    ip6t_get_revision=xt_get_revision ip6t_match=xt_match
    ip6t_standard_target=xt_standard_target ip6t_table=xt_table ip6t_target=xt_target
    ip6t_tcp=xt_tcp ip6t_udp=xt_udp ipt_counters=xt_counters ipt_counters_info=xt_counters_info
    ipt_ecn_info=xt_ecn_info ipt_entry_match=xt_entry_match ipt_entry_target=xt_entry_target
    ipt_error_target=xt_error_target ipt_get_revision=xt_get_revision ipt_match=xt_match
    ipt_standard_target=xt_standard_target ipt_table=xt_table ipt_target=xt_target
    ipt_tcp=xt_tcp ipt_udp=xt_udp ipv6_destopt_hdr=ipv6_opt_hdr ipv6_hopopt_hdr=ipv6_opt_hdr
    ipv6mr_acaddr=ipv6mr_multiaddr lio_listio64=lio_listio lio_listio=lio_listio64 lockf64=lockf
    lockf=lockf64 loff_t=off_t longjmp=__longjmp_chk lseek64=lseek lseek=lseek64 lstat64=lstat
    lstat=lstat64 mkostemp64=mkostemp mkostemp=mkostemp64 mkostemps64=mkostemps
    mkostemps=mkostemps64 mkstemp64=mkstemp mkstemp=mkstemp64 mkstemps64=mkstemps
    mkstemps=mkstemps64 mmap64=mmap mmap=mmap64 nftw64=__nftw64_time64 nftw64=nftw
    nftw=__nftw64_time64 nftw=nftw64 nl80211_wowlan_pattern_support=nl80211_pattern_support
    ntp_adjtime=___adjtimex64 ntp_gettime=ntp_gettimex nvme_admin_cmd=nvme_passthru_cmd
    off64_t=off_t open64=open open=open64 openat64=openat openat=openat64
    posix_fadvise64=posix_fadvise posix_fadvise=posix_fadvise64
    posix_fallocate64=posix_fallocate posix_fallocate=posix_fallocate64 pread64=pread
    pread=pread64 preadv2=preadv64v2 preadv64=preadv preadv=preadv64 prlimit64=prlimit
    prlimit=prlimit64 pthread_mutex_consistent_np=pthread_mutex_consistent
    pthread_mutexattr_getrobust_np=pthread_mutexattr_getrobust
    pthread_mutexattr_setrobust_np=pthread_mutexattr_setrobust pthread_yield=sched_yield
    pwrite64=pwrite pwrite=pwrite64 pwritev2=pwritev64v2 pwritev64=pwritev pwritev=pwritev64
    readdir64=readdir readdir64_r=readdir_r readdir=readdir64 readdir_r=readdir64_r
    rlim64_t=rlim_t rlimit64=rlimit sax25_uid=sax25_ndigis scandir64=scandir scandir=scandir64
    scandirat=scandirat64 sctp_setprim=sctp_prim sendfile64=sendfile sendfile=sendfile64
    setrlimit64=setrlimit setrlimit=setrlimit64 shmac_number_of_idents=shmac_num_idents
    sigcontext_ia32=sigcontext_32 sigcontext_struct=sigcontext siglongjmp=__longjmp_chk
    sipx_action=sipx_zero sipx_special=sipx_port stat64=__stat64_time64 stat64=stat
    stat=__stat64_time64 stat=stat64 statfs64=statfs statfs=statfs64 statvfs64=statvfs
    statvfs=statvfs64 tc_pedit=tc_pedit_sel tcm_block_index=tcm_parent
    tipc_name=tipc_service_addr tipc_name_seq=tipc_service_range tipc_portid=tipc_socket_addr
    tmpfile64=tmpfile tmpfile=tmpfile64 truncate64=truncate truncate=truncate64 uh_dport=dest
    uh_sport=source uh_sum=check uh_ulen=len ut_name=ut_user utmp=utmpx
    v4l2_subdev_edid=v4l2_edid versionsort64=versionsort versionsort=versionsort64
    vmmdev_hgcm_function_parameter=vmmdev_hgcm_function_parameter32
    vmmdev_hgcm_function_parameter=vmmdev_hgcm_function_parameter64 xp_sock=xp_fd
    xt_osf_attr_type=nf_osf_attr_type xt_osf_finger=nf_osf_finger xt_osf_info=nf_osf_info
    xt_osf_msg_types=nf_osf_msg_types xt_osf_nlmsg=nf_osf_nlmsg xt_osf_opt=nf_osf_opt
    xt_osf_user_finger=nf_osf_user_finger xt_osf_wc=nf_osf_wc
    xt_osf_window_size_options=nf_osf_window_size_options xt_synproxy_info=nf_synproxy_info
    ypml_name=map ypml_next=next
""")
ALIASES = tuple(tuple(pair.split("=")) for pair in sorted(_ALIASES))
