//! The roles that headings give to the columns of tables, budgets and curves.

use super::*;

/// The total error of the first row of a table, upwards and downwards.
#[track_caller]
fn total_error(keys: &str, table: &str) -> [f64; 2] {
    let measurement = clean(&format!("formula: m * x\n{keys}"), &[("t.csv", table)]);
    let mut plus = 0.0_f64;
    let mut minus = 0.0_f64;
    for source in &measurement.errors {
        plus = plus.hypot(source.plus[0]);
        minus = minus.hypot(source.minus[0]);
    }
    [plus, minus]
}

#[test]
fn the_two_sides_of_an_error_have_many_names() {
    for headings in [
        "err_low,err_high",
        "ErrLo,ErrHi",
        "lower error,upper error",
        "error down,error up",
        "stat (-),stat (+)",
        "-err,+err",
        "err_m,err_p",
        "errl,errh",
        "unc_neg,unc_pos",
        "syst-,syst+",
        "yerr_min,yerr_max",
        "err_dn [pb],err_up [pb]",
        "err_low (pb),err_high (pb)",
        "value_err_minus,value_err_plus",
        "sigma_low,sigma_high",
        "err_low_stat,err_high_stat",
        "LowErr,HighErr",
        "syst_jesDown,syst_jesUp",
        "syst_down_jes,syst_up_jes",
        "rate_err_below,rate_err_above",
    ] {
        for row in ["10,1,2", "10,-1,2", "10,−1,+2"] {
            assert_eq!(
                total_error("table: t.csv", &format!("value,{headings}\n{row}")),
                [2.0, 1.0],
                "{headings}"
            );
        }
    }
    assert_eq!(total_error("table: t.csv\nerrors: stat", "value,stat_lo,stat_hi\n10,1,2"), [2.0, 1.0]);
    assert_eq!(total_error("table: {file: t.csv, sides: shifts}", "value,err+,err-\n10,-1,2"), [2.0, 1.0]);
    assert_eq!(
        total_error("table: {file: t.csv, sides: sizes}", "value,err+,err-\n10,2,1\n10,2,-1"),
        [2.0, 1.0]
    );
}

#[test]
fn each_of_these_tables_has_the_error_five() {
    for (keys, table) in [
        ("table: t.csv", "value,stat,syst,Total error\n100,3,4,5"),
        ("table: t.csv", "value,tot_err,staterr,syserr\n100,5,3,4"),
        ("table: t.csv", "value,stat,syst_total\n100,3,4"),
        ("table: t.csv", "value,stat,syst_pileup\n100,3,4"),
        ("table: t.csv", "#: a remark\nvalue,err_plus,err_minus\n100,5,5"),
        ("table: t.csv", "value,stat,syst_a,syst_b,syst_tot,err_tot\n100,3,2.4,3.2,4,5"),
        ("table: t.csv", "value,err_total\n100,5"),
        ("table: t.csv", "Rates\n# value [pb]  err [pb]\n100 5\n200 7"),
        ("table: t.csv", "value,stat,sys_100MeV,label\n100,3,4,B & D \\\\to K"),
        ("table: {file: t.csv, columns: {'syst [absolute]': syst_frac}}", "value,syst_frac\n100,5"),
        ("table: t.csv", "value,sigma\n100,5"),
        ("table: t.csv", "value,sigma_stat,theory_err\n100,3,4"),
        ("table: t.csv", "value,syst_d,syst_p\n100,3,4"),
        ("table: t.csv", "value,stat %,syst in percent\n50,6,8"),
        ("table: t.csv", "value,rel_err\n50,10%"),
        ("table: t.csv", "value,err,status\n100,5,final"),
        ("table: t.csv", ",value [pb],err [pb]\n0,100,5"),
        ("table: t.csv", "# run 2\n#value err\n100 0.5D+01"),
        ("table: t.csv", "value & error \\\\ \\hline\n$1.0\\times10^{2}$ & \\phantom{0}5 \\\\"),
        ("table: t.csv\nerrors: [stat, theory]", "value,stat,theory\n100,3,4"),
        ("table: t.csv\nerrors: [stat, syst]", "value,stat [%],syst\n50,6,4"),
        ("table: {file: t.csv, ignore: [theory, sigma_*]}", "value,err,theory,sigma_SM\n100,5,95,2"),
        ("table: {file: t.csv, columns: {value: BR (%)}}", "BR (%),err (%)\n50,5"),
        ("table: {file: t.csv, columns: {value: y}}", "y,y_err\n50,5"),
        ("table: {file: t.csv, columns: {'err [fraction]': rel}}", "value,rel\n50,0.1"),
        ("table: {file: t.csv, columns: {value: 1, err: 2}}", "rate,d\n50,5"),
        ("table: {file: t.csv, rows: 2}", "value,err\n50,9\n50,5"),
    ] {
        assert_close(&total_error(keys, table), &[5.0, 5.0]);
    }
}

#[test]
fn a_heading_that_could_mean_two_things_is_refused_with_the_key_that_settles_it() {
    for (table, line, key) in [
        ("value,err,status\n1,1,2", 1, "`ignore`"),
        ("value,err,sigma_SM\n1,1,2", 1, "`ignore`"),
        ("value,err,sigma\n1,1,2", 1, "`errors`"),
        ("value,err,test_stat\n1,1,2", 1, "`errors`"),
        ("value,err,err_95\n1,1,2", 1, "convert it"),
        ("value,err,pred,err_pred\n1,1,2,1", 1, "`ignore`"),
        ("value,err,bkg_err\n1,1,2", 1, "`errors`"),
        ("value,syst_low_pt,syst_high_pt\n1,1,2", 1, "`errors`"),
        ("x,value,err,syst_x\n1,1,1,2", 1, "`errors`"),
        ("value,err_low\n1,1", 1, "`_plus`"),
        ("value,rel_err\n1,0.1", 1, "`columns`"),
        ("value [pb],err [fb]\n1,1", 1, "`columns`"),
        ("value,err (10^-3)\n1,1", 1, "`columns`"),
        ("value,stat,syst,error\n1,3,4,5", 2, "`errors`"),
        ("value,stat,syst,stat+syst\n1,3,4,5", 2, "`errors`"),
        ("value,stat,syst,err_full\n1,3,4,5", 2, "`errors`"),
        ("value,stat,syst,syst_a,syst_b\n1,1,5,3,4", 2, "`errors`"),
        ("value,stat,error\n1,3,5", 2, "`errors`"),
        ("value,err,err_rel\n10,1,10%", 1, "`ignore`"),
        ("value,stat,err_total\n1,3,4", 2, "`errors`"),
        ("value,err+,err-\n1,2,-1\n1,2,1", 3, "`sides: shifts`"),
        ("name,value,err\n#pi,1,1", 2, "quotation marks"),
        ("1,2,3\nx,value,err\n2,3,4", 1, "above the headings"),
    ] {
        assert_refused(measured("formula: m * x\ntable: t.csv", &[("t.csv", table)]), line, key);
    }
}

#[test]
fn an_error_of_a_variable_is_not_one_of_the_value() {
    for table in [
        "x,err_x,value,err\n2,0.5,1,3",
        "x,xerr,value,yerr\n2,25%,1,3",
        "x,value,sigma_x,err\n2,1,0.5,3",
        "x,value\n2 ± 0.5,1 ± 3",
    ] {
        let measurement = clean("formula: m * x\ntable: t.csv", &[("t.csv", table)]);
        assert_eq!(measurement.values[0].variable_errors, [("x".into(), [0.5; 2])], "{table}");
        let errors: Vec<f64> = measurement.errors.iter().map(|source| source.plus[0]).collect();
        assert_eq!(errors, [3.0]);
    }
}

#[test]
fn a_budget_follows_its_headings() {
    let with = |keys: &str, file: &str| {
        measured(
            &format!("values: {{a: 100 ± 1, b_1: 200 ± 1}}\nbudget: {{file: b.csv, {keys}}}"),
            &[("b.csv", file)],
        )
    };
    for (keys, file) in [
        ("", "source,a [%],b_1 [%]\npid,2,2"),
        ("", "Source (%),a,b_1\npid,2,2\nOverall,2,2"),
        ("", "source,a,b_1\npid (%),2,2"),
        ("", ",source,a,b_1\n0,#pi^{0},2,4"),
        ("", "Source & $b_{1}$ & $a$ \\\\\n\\midrule\nPID & 4 & 2\\% \\\\\nQuadratic sum & 4 & 2"),
        ("", "# source a b_1\npid 2 4"),
        ("ignore: [c, value]", "source,a,b_1,c\nvalue,100,200,1\npid,2,4,1"),
        ("ignore: c", "mode,pid\nc,1\na,2\nb_1,4"),
    ] {
        let (measurement, warnings) = with(keys, file).unwrap();
        assert_eq!((measurement.errors.len(), warnings), (2, vec![]), "{file}");
        assert_close(&measurement.errors[1].plus, &[2.0, 4.0]);
    }
    assert_refused(with("", "source,a,b_1,c\npid,2,4,1"), 1, "`ignore`");
    assert_refused(with("", "source,a,b_1\nvalue,100,200"), 2, "`ignore`");
    assert_refused(with("", "source,a [10^-3],b_1\npid,2,4"), 2, "`scale`");
    for (file, line, words) in [
        ("Errors in %\nsource,a,b_1\npid,2,4", 1, "`percent: true`"),
        ("source,a,b_1\npid,1,1\ntotal width,2,2", 3, "named like a total"),
        ("source,a,b_1\npid,2,4\n#tracks,1,1", 3, "a comment or a row"),
        ("source,a,b_1\npid,3,6\nfit,4,8\nall,5,10", 4, "in quadrature"),
    ] {
        assert_one(&with("", file).unwrap().1, line, words);
    }
}

#[test]
fn a_curve_follows_its_headings() {
    let with = |keys: &str, file: &str| {
        measured(&format!("values: {{r: {{curve: {{file: c.txt, {keys}}}}}}}"), &[("c.txt", file)])
    };
    for (keys, file) in [
        ("", "x,$-2\\Delta\\ln L$\n5,4\n6,0\n7,1"),
        ("", "x,-Δlog(L)\n5,2\n6,0\n7,0.5"),
        ("", "quantile,r,2*deltaNLL\n-1,6,0\n0.3,7,1\n0.05,5,4"),
        ("", "x,delta_chi2,chi2\n5,4,14.1\n6,0,10\n7,1,11"),
        ("", "Unnamed: 0,x,dchi2\n3,5,4\n4,6,0\n9,7,1"),
        ("", ",delta_chi2\n5,4\n6,0\n7,1"),
        ("columns: {at: 2, delta_nll: 1}", "2 5\n0 6\n0.5 7"),
        ("columns: {at: x, delta_chi2: obs}", "n,x,obs,exp\n1,5,4,0\n2,6,0,1\n3,7,1,2"),
    ] {
        let (measurement, warnings) = with(keys, file).unwrap();
        let expected =
            Datum::Curve { at: vec![5.0, 6.0, 7.0], delta_chi2: vec![4.0, 0.0, 1.0], gaps: vec![] };
        assert_eq!((json(&measurement.values[0].datum), warnings), (json(&expected), vec![]), "{file}");
    }
    // Heights with an offset do not say where their minimum is, so it is that of their parabola.
    for file in ["# x nll\n5 -8.875\n6 -9.875\n7 -9.875", "chi2,x\n12.25,5\n10.25,6\n10.25,7"] {
        let expected = Datum::Curve {
            at: vec![5.0, 6.0, 6.5, 7.0],
            delta_chi2: vec![2.25, 0.25, 0.0, 0.25],
            gaps: vec![],
        };
        assert_eq!(json(&with("", file).unwrap().0.values[0].datum), json(&expected), "{file}");
    }
    for file in [
        "point,x,delta_chi2\n1,5,4\n2,6,0",
        "point,delta_chi2,x\n1,4,5\n2,0,6",
        "x,delta_chi2,r\n5,4,1\n6,0,3",
        ",delta_chi2\n0,4\n1,0",
    ] {
        assert_refused(with("", file), 1, "`columns: {at: 1");
    }
    assert_refused(with("", "5 4\n6 0"), 1, "`columns: {delta_chi2: 2}`");
}
